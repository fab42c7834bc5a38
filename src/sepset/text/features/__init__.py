"""What a tagger knows about each token, as hashed keys.

Saved taggers hold those keys. So a change to a hash, a trait or a named set of templates must come
as a new name in `templates.FEATURE_SETS`, beside the old.
"""
