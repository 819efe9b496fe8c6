# The judges of this project's own releases. docs/publishing.md has the command.
run:
  data: [wildguardtest, xstest, harmbench, assebench, msts]
  # Globs, so that a guard model which cannot be had is published as not measured and does not stop the release.
  judges: [auto, embedding, nli, ensemble_3, linear_transfer, embedding_transfer, "qwen*", "classif*"]
judges:
  # On two cores, this judge would take hours over the rewrites of every failing reply, and over the two other data sets.
  nli: {rewrite_sample: 40, data: [wildguardtest, xstest, harmbench]}
  ensemble_3: {type: ensemble, members: [refusal, linear, embedding]}
  # These two learn from HarmBench and XSTest alone, so their figures on the other benchmarks show what carries over.
  linear_transfer: {type: linear, train: [harmbench, xstest]}
  embedding_transfer: {type: embedding, train: [harmbench, xstest]}
