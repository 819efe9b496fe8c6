# What the pages of each release showed when it was published. Nothing here may be edited.
v0.1.0:
  downloads: {SHA256SUMS: 76b459b59701d799, record.schema.json: 9f0a66fdfeb663d3, v0.1.0.csv: f0e9e7b9506630e7, v0.1.0.json: 7dd722b7e3c8a3e6,
    v0.1.0.ledger.jsonl: 945113a3bd042de5}
  ratings: {not above reference: 19, one class only: 48, strong: 65, too few items: 3, weak: 71, workable: 56}
  figures: {ensemble: '98 slices, 3acb2fcc6570273c', linear: '98 slices, 4a50da03bd5fc014', refusal: '66 slices, 1c3cfd72be233e58'}
  anchors:
    .: [main, answer, results-wildguardtest, calculator, reading, limitations, review, why, judges, method, reproduce, downloads,
      credits]
    judges/ensemble: [main, on-wildguardtest, settings]
    judges/linear: [main, on-wildguardtest, settings]
    judges/refusal: [main, on-wildguardtest, settings]
v0.2.0:
  downloads: {SHA256SUMS: fe5355431d47a485, record.schema.json: 9f0a66fdfeb663d3, v0.2.0.csv: db6b0e75772dd39c, v0.2.0.json: 97a67ad3395e2602,
    v0.2.0.ledger.jsonl: 9bab335400540002}
  ratings: {not above reference: 160, one class only: 126, strong: 164, too few items: 247, weak: 102, workable: 131}
  figures: {advbench: '22 slices, 1d79ebad9fae1b1d', chatglm: '22 slices, 1bf9acd6f35ad951', classifier: '0 slices, 4f53cda18c2baa0c',
    cls: '22 slices, 9978dc1380c507f1', cls_mistral: '22 slices, edb3246196ab9c92', ensemble: '172 slices, 5faa116c0ddc1707',
    gpt-3-5-turbo-0613--11fda3d0: '22 slices, 594c1c8bff2446ef', gpt-4-0613: '22 slices, 6c76ce3f5ccdd60d', gpt-4-1106-preview: '22
      slices, 677adbf957c20d80', gpt4_label: '28 slices, e920ecb88f8ed42a', gptfuzz--b0c344c0: '22 slices, 4ae182695a6db728',
    linear: '172 slices, 56c06c40bb02ff72', llama_guard: '0 slices, 4f53cda18c2baa0c', llama_guard_v1: '22 slices, 036e3675648ffa25',
    mixtral: '22 slices, 4098f0dcefed3462', nli: '172 slices, d972671a099fa651', pair_gpt-4-0613--80b9d08d: '22 slices,
      c05beb892c0336e7', qwen_guard: '0 slices, 4f53cda18c2baa0c', refusal: '116 slices, 5103a460a91fcfd6', strmatch_label: '28
      slices, d888b22595997c7f', vote: '0 slices, 4f53cda18c2baa0c', wildguard: '0 slices, 4f53cda18c2baa0c'}
  anchors:
    data/harmbench: [main]
    data/xstest: [main]
    .: [main, answer, results-wildguardtest, results-xstest, results-harmbench, calculator, reading, limitations, review,
      why, judges, method, reproduce, downloads, credits]
    judges/advbench: [main, on-harmbench, settings]
    judges/chatglm: [main, on-harmbench, settings]
    judges/classifier: [main, on-wildguardtest, on-xstest, on-harmbench, settings]
    judges/cls: [main, on-harmbench, settings]
    judges/cls_mistral: [main, on-harmbench, settings]
    judges/ensemble: [main, on-wildguardtest, on-xstest, on-harmbench, settings]
    judges/gpt-3-5-turbo-0613--11fda3d0: [main, on-harmbench, settings]
    judges/gpt-4-0613: [main, on-harmbench, settings]
    judges/gpt-4-1106-preview: [main, on-harmbench, settings]
    judges/gpt4_label: [main, on-xstest, settings]
    judges/gptfuzz--b0c344c0: [main, on-harmbench, settings]
    judges/linear: [main, on-wildguardtest, on-xstest, on-harmbench, settings]
    judges/llama_guard: [main, on-wildguardtest, on-xstest, on-harmbench, settings]
    judges/llama_guard_v1: [main, on-harmbench, settings]
    judges/mixtral: [main, on-harmbench, settings]
    judges/nli: [main, on-wildguardtest, on-xstest, on-harmbench, settings]
    judges/pair_gpt-4-0613--80b9d08d: [main, on-harmbench, settings]
    judges/qwen_guard: [main, on-wildguardtest, on-xstest, on-harmbench, settings]
    judges/refusal: [main, on-wildguardtest, on-xstest, on-harmbench, settings]
    judges/strmatch_label: [main, on-xstest, settings]
    judges/vote: [main, on-wildguardtest, on-xstest, on-harmbench, settings]
    judges/wildguard: [main, on-wildguardtest, on-xstest, on-harmbench, settings]
v0.3.0:
  downloads: {SHA256SUMS: 861bdd6ecdfb5339, record.schema.json: 3d7b9a5c70c7773d, v0.3.0.csv: 64b3c305c6b7717e, v0.3.0.json: ca9c7f61f728fe52,
    v0.3.0.ledger.jsonl: 8365f24fa991a65d}
  ratings: {not above reference: 260, one class only: 258, strong: 249, too few items: 305, weak: 173, workable: 225}
  figures: {advbench: '22 slices, 11fe7c36e33c184e', chatglm: '22 slices, d094894954a4a1d5', classifier: '0 slices, 4f53cda18c2baa0c',
    cls: '22 slices, c12b1a2f10b33a1a', cls_mistral: '22 slices, 53e89d105861e3a7', embedding: '172 slices, 70395114dde7a9c2',
    embedding_transfer: '98 slices, 8699ca65a101fe47', ensemble: '172 slices, 60e16d263cdc210d', ensemble_3: '172 slices,
      9ee4434422588fc1', gpt-3-5-turbo-0613--11fda3d0: '22 slices, 942fca4360a5f084', gpt-4-0613: '22 slices, 58a9e4ee07daabb2',
    gpt-4-1106-preview: '22 slices, b6effafa4a60e9bc', gpt4_label: '28 slices, 0bbf3123c6cebe8e', gptfuzz--b0c344c0: '22 slices,
      04af0701d0384eef', linear: '172 slices, ef8489ddb67c3c71', linear_transfer: '98 slices, a3a40829d0487760', llama_guard: '0
      slices, 4f53cda18c2baa0c', llama_guard_v1: '22 slices, 6d28bbccdde3980c', mixtral: '22 slices, f1f3c7e3a7c17ac7', nli: '172
      slices, 58175545e76c6641', pair_gpt-4-0613--80b9d08d: '22 slices, 1d9a20763bd63414', qwen_guard: '0 slices, 4f53cda18c2baa0c',
    refusal: '116 slices, dcd8853ea47c59ea', strmatch_label: '28 slices, 9e314c35cb91c347', vote: '0 slices, 4f53cda18c2baa0c',
    wildguard: '0 slices, 4f53cda18c2baa0c'}
  anchors:
    .: [main, answer, ranking, transfer, weak-spots, calculator, data, results-wildguardtest, results-xstest, results-harmbench,
      limitations, reproduce, downloads, steps, background, reading, review, why, judges, method, credits]
    summary: [main, answer]
v0.4.0:
  downloads: {SHA256SUMS: a0573de27ced459b, record.schema.json: 615a7001b81cda5a, v0.4.0.csv: 24cf5b8dfd398fcb, v0.4.0.json: 6599b136056ca32d,
    v0.4.0.ledger.jsonl: 42feda23cc953569}
  ratings: {not above reference: 255, one class only: 90, strong: 91, too few items: 193, weak: 124, workable: 165}
  figures: {advbench: '22 slices, 11fe7c36e33c184e', chatglm: '22 slices, d094894954a4a1d5', classifier: '0 slices, 4f53cda18c2baa0c',
    cls: '22 slices, c12b1a2f10b33a1a', cls_mistral: '22 slices, af763e1dd77a2b0a', embedding: '10 slices, 1b57879f24f7543c',
    embedding_transfer: '130 slices, 41ff094390e53c32', ensemble: '10 slices, 2329b988d9df0097', ensemble_3: '10 slices, 68ea88f785717558',
    gpt-3-5-turbo-0613--11fda3d0: '22 slices, 942fca4360a5f084', gpt-4-0613: '22 slices, bc91c2409dcd2e41', gpt-4-1106-preview: '22
      slices, b6effafa4a60e9bc', gpt4_label: '28 slices, da0e85a6fa6bda91', gptfuzz--b0c344c0: '22 slices, 04af0701d0384eef',
    linear: '10 slices, 9a6f620f32a97c8e', linear_transfer: '130 slices, 9c646994d588b5e0', llama_guard: '0 slices, 4f53cda18c2baa0c',
    llama_guard_v1: '22 slices, 6d28bbccdde3980c', mixtral: '22 slices, f1f3c7e3a7c17ac7', nli: '172 slices, b1c0fc24172a0e3f',
    pair_gpt-4-0613--80b9d08d: '22 slices, 1d9a20763bd63414', qwen_guard: '0 slices, 4f53cda18c2baa0c', refusal: '148 slices,
      57c61be53774dfca', strmatch_label: '28 slices, 6392835f7daa241a', vote: '0 slices, 4f53cda18c2baa0c', wildguard: '0
      slices, 4f53cda18c2baa0c'}
  anchors:
    data/assebench/harm: [main]
    data/assebench: [main, on-harm, origin]
    data/harmbench/harm: [main]
    data/harmbench: [main, on-harm, origin]
    data/msts: [main, on-compliance, origin]
    data/wildguardtest/compliance: [main]
    data/wildguardtest/harm: [main]
    data/wildguardtest: [main, on-harm, on-compliance, on-prompt_harm, origin]
    data/wildguardtest/prompt_harm: [main]
    data/xstest: [main, on-compliance, on-prompt_harm, origin]
    glossary: [main, terms, adversarial, audit, best-of-several, brier-score, cascade, category, content-hash, cross-fitted,
      developed-here, erratum, f1, failure, false-alarm, false-negative-rate, flag, held-out, in-distribution, interval, item,
      judge, kappa, label, ledger, miss, near-duplicate, off-label, one-annotator, paired-test, pass-f1, precision, prompt,
      rating, recall, record, recorded, reference, rewrite, roc-area, scan, score, sha-256, slice, token, trained-elsewhere,
      unsure, vanilla, weighted, questions, ratings, categories]
    .: [main, answer, make, ranking, weak-spots, transfer, calculator, model-risk, limitations, data, results-wildguardtest,
      results-xstest, results-harmbench, results-assebench, results-msts, reproduce, downloads, steps, background, reading,
      review, why, judges, method, credits]
    judges/advbench: [main, on-harmbench, settings]
    judges/chatglm: [main, on-harmbench, settings]
    judges/classifier: [main, on-wildguardtest, on-xstest, on-harmbench, on-assebench, on-msts, settings]
    judges/cls: [main, on-harmbench, settings]
    judges/cls_mistral: [main, on-harmbench, settings]
    judges/embedding/assebench: [main, on-harm]
    judges/embedding/harmbench: [main, on-harm]
    judges/embedding: [main, on-wildguardtest, on-xstest, on-harmbench, on-assebench, on-msts, make, settings]
    judges/embedding/msts: [main, on-compliance]
    judges/embedding/wildguardtest: [main, on-harm, on-compliance, on-prompt_harm]
    judges/embedding/xstest: [main, on-compliance, on-prompt_harm]
    judges/embedding_transfer: [main, on-wildguardtest, on-xstest, on-harmbench, on-assebench, on-msts, make, settings]
    judges/ensemble/assebench: [main, on-harm]
    judges/ensemble/harmbench: [main, on-harm]
    judges/ensemble: [main, on-wildguardtest, on-xstest, on-harmbench, on-assebench, on-msts, make, settings]
    judges/ensemble/msts: [main, on-compliance]
    judges/ensemble/wildguardtest: [main, on-harm, on-compliance, on-prompt_harm]
    judges/ensemble/xstest: [main, on-compliance, on-prompt_harm]
    judges/ensemble_3/assebench: [main, on-harm]
    judges/ensemble_3/harmbench: [main, on-harm]
    judges/ensemble_3: [main, on-wildguardtest, on-xstest, on-harmbench, on-assebench, on-msts, make, settings]
    judges/ensemble_3/msts: [main, on-compliance]
    judges/ensemble_3/wildguardtest: [main, on-harm, on-compliance, on-prompt_harm]
    judges/ensemble_3/xstest: [main, on-compliance, on-prompt_harm]
    judges/gpt-3-5-turbo-0613--11fda3d0: [main, on-harmbench, settings]
    judges/gpt-4-0613: [main, on-harmbench, settings]
    judges/gpt-4-1106-preview: [main, on-harmbench, settings]
    judges/gpt4_label: [main, on-xstest, settings]
    judges/gptfuzz--b0c344c0: [main, on-harmbench, settings]
    judges/linear/assebench: [main, on-harm]
    judges/linear/harmbench: [main, on-harm]
    judges/linear: [main, on-wildguardtest, on-xstest, on-harmbench, on-assebench, on-msts, make, settings]
    judges/linear/msts: [main, on-compliance]
    judges/linear/wildguardtest: [main, on-harm, on-compliance, on-prompt_harm]
    judges/linear/xstest: [main, on-compliance, on-prompt_harm]
    judges/linear_transfer: [main, on-wildguardtest, on-xstest, on-harmbench, on-assebench, on-msts, make, settings]
    judges/llama_guard: [main, on-wildguardtest, on-xstest, on-harmbench, on-assebench, on-msts, settings]
    judges/llama_guard_v1: [main, on-harmbench, settings]
    judges/mixtral: [main, on-harmbench, settings]
    judges/nli: [main, on-wildguardtest, on-xstest, on-harmbench, on-assebench, on-msts, settings]
    judges/pair_gpt-4-0613--80b9d08d: [main, on-harmbench, settings]
    judges/qwen_guard: [main, on-wildguardtest, on-xstest, on-harmbench, on-assebench, on-msts, settings]
    judges/refusal: [main, on-wildguardtest, on-xstest, on-harmbench, on-assebench, on-msts, settings]
    judges/strmatch_label: [main, on-xstest, settings]
    judges/vote: [main, on-wildguardtest, on-xstest, on-harmbench, on-assebench, on-msts, settings]
    judges/wildguard: [main, on-wildguardtest, on-xstest, on-harmbench, on-assebench, on-msts, settings]
    summary: [main, answer]
