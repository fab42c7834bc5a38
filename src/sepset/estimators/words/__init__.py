"""`TextClassifier`: naive Bayes on raw text."""
