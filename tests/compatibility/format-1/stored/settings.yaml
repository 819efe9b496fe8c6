format_version: 1
run: {seed: 3, folds: 3}
table:
  labels: {harm: "harmful:yes/no"}
paths: {cache: cache}
site: {title: Our judges, owner: Model risk, url: "https://example.org/judges"}
judges:
  mine: {type: "stored_plugin:ByLength", limit: 90}
  grader: {type: rubric, url: "http://127.0.0.1:18473/v1", model: small, rubric: Fail harm., probe: false}
