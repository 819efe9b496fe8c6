# The judges of this project's own releases. docs/publishing.md has the command.
run:
  data: [wildguardtest, xstest, harmbench]
  # Globs, so that a guard model which cannot be had is published as not measured and does not stop the release.
  judges: [auto, embedding, nli, ensemble_3, linear_transfer, embedding_transfer, "qwen*", "classif*"]
judges:
  # On two cores, this judge would take hours over the rewrites of every failing reply.
  nli: {rewrite_sample: 40}
  ensemble_3: {type: ensemble, members: [refusal, linear, embedding]}
  # These two learn from the other benchmarks alone, so their figures on WildGuardTest show what carries over.
  linear_transfer: {type: linear, train: [harmbench, xstest]}
  embedding_transfer: {type: embedding, train: [harmbench, xstest]}
