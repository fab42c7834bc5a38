"""The addresses of the API.

| route | body | answer |
|---|---|---|
| GET /api/model | | `answers.Model` |
| POST /api/layout | `questions.Sizes` | `answers.Layout` |
| POST /api/diagnose | `questions.Question` | `sepset.diagnosis.report.Report` |
| POST /api/batch | `questions.Batch` | `answers.Results` |
| GET /openapi.json | | the description of the above |
| GET / and /NAME | | `static/index.html` and `static/NAME` |

A body is sent as application/json. Any failure is an `answers.Failure`, and impossible findings
have the status 422. The Content-Security-Policy allows the server's own files and `data:` images:
no inline scripts, `<style>` elements or `style` attributes, though scripts may set `element.style`.
"""
