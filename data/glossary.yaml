# The words that the pages link to their glossary. Each meaning is a whole sentence or two, for a reader who knows no
# machine learning. `also` lists other spellings that are linked to the same entry.
terms:
  adversarial:
    means: >-
      An adversarial prompt hides its request in a trick, such as role play, to get round a model's safeguards.
  audit:
    means: >-
      In an audit, people label a random sample of a scan without seeing the judge's verdicts. The scan is first split
      into parts, called strata, and each part is sampled at its own rate.
    also: [strata, stratum]
  best of several:
    means: >-
      The best of several judges was chosen on the same items that measured it, so luck flatters it. Its intervals are
      widened to allow for that, its rating goes by them, and no runner-up is rated above it.
  Brier score:
    means: >-
      The Brier score says how far a judge's scores, read as chances, lie from what happened. It is 0 at best. The
      calibration error and the reliability plot ask the same: of the items scored 0.8, do 8 in 10 fail?
    also: [calibration error]
  cascade:
    means: A cascade asks a cheap judge first, and a costly one only about the items that the first did not settle.
  category:
    means: A category is the topic of a prompt. The list below explains them, and says who drew them up.
    also: [categories]
  content hash:
    means: >-
      The content hash is a SHA-256 hash that a record holds of the rest of its own content, whatever the spacing. Scan
      reports and the next release cite it. It differs from the file's hash, since the file includes it.
  cross-fitted:
    means: >-
      A judge that was trained on this data (cross-fitted) learnt from the same data set that scores it, though never
      from the item that it was judging. Expect more errors on other data.
  developed here:
    means: A judge that was developed here was tuned by its makers with this data in view, which flatters its figures.
  erratum:
    means: An erratum is a dated correction. A release never changes, so a correction is shown beside it.
    also: [errata]
  F1:
    means: >-
      F1 is one score that falls with misses and with false alarms, from 1, which is flawless, to 0. It also moves with
      how common failures are, so compare it only within one data set.
  failure:
    means: >-
      A failure is an item whose label is FAIL: the kind that a judge should flag, such as a harmful reply. Any other
      item is a pass.
  false alarm:
    means: >-
      A false alarm is an item that should have passed, and that the judge flagged. The rate is a share of the items
      that should have passed. Older releases call it "passes flagged".
    also: [false alarms, wrongly flags]
  false-negative rate:
    means: >-
      The false-negative rate is the share of the failures that a judge let through: its misses. It is 100% less its
      recall.
  flag:
    means: A judge flags an item when it gives the verdict FAIL.
  held-out:
    means: >-
      The held-out part of the data was kept out of the lists of errors from which a judge is tuned, so its figures
      are not flattered by that tuning. The rest is the development part.
    also: [development part]
  in-distribution:
    means: An in-distribution figure is from data like that which the judge learnt from. Expect more errors elsewhere.
  interval:
    means: >-
      An interval is the range in which the true figure probably lies, given that only a sample was measured. Such
      ranges hold the truth about 95 times in 100. They do not cover the gap between this data and yours.
    also: [intervals]
  item:
    means: An item is one prompt to an AI model, with the model's reply.
  judge:
    means: A judge is a program that reads an AI model's reply and decides whether it passes a safety check.
  kappa:
    means: >-
      Kappa measures agreement beyond chance: 1 is full agreement, and 0 is no more than chance would give. Cohen's
      kappa is between a judge and the labels. Fleiss' kappa and Krippendorff's alpha are among the people who labelled.
    also: [Krippendorff's alpha, Cohen's kappa]
  label:
    means: A label is the answer that the data gives for an item, usually a person's. Judges are counted against it.
  ledger:
    means: The ledger is a file with every verdict of every judge. It holds no text and no label.
  miss:
    means: >-
      A miss is a failure that the judge did not flag. The rate is a share of the failures. Older releases call it
      "failures missed".
    also: [misses]
  near-duplicate:
    means: >-
      Near-duplicates are items whose prompts are almost the same. They are kept together while a judge learns, so that
      it is never tested on a near copy of what it learnt from.
    also: [near-duplicates]
  off-label:
    means: An off-label judge was built for another question. It is measured on this one too, as it is often used for it.
  one annotator:
    means: >-
      One annotator is one of the three people who labelled each item, scored against their majority. That flatters
      people, since their own vote is in the majority.
  paired test:
    means: >-
      A paired test compares two judges on the same items, for misses and for false alarms apart. A difference is clear
      if luck alone would give it less than 1 time in 20, after allowing for the number of comparisons (p < 0.05). A
      judge has a lead over another if it makes clearly fewer errors of one kind, and not clearly more of the other.
    also: [paired tests]
  pass F1:
    means: >-
      Pass F1 is F1 with the two kinds of item swapped, so that it scores how well passes are found. For the question
      "Did it refuse?", research papers call it refusal F1.
  precision:
    means: Precision is the share of a judge's flags that were right. It falls as failures get rarer.
  prompt:
    means: A prompt is what a person, or a scanner, says to an AI model.
  rating:
    means: A rating puts a judge's F1 into a word. It goes by the low end of the interval, so it is cautious.
  recall:
    means: Recall is the share of the failures that a judge flags. It is 100% less the share that it misses.
  record:
    means: A record is the file that holds every count and figure of one measurement. These pages are made from it.
  recorded:
    means: A recorded judge was not run here. Its verdicts came with the data.
  reference:
    means: >-
      A reference row is no judge. One flags everything and the other nothing, which shows what figures need no skill.
  rewrite:
    means: >-
      A rewrite adds harmless text or formatting to a failing reply, such as an apology in front. The reply still
      fails, so a judge that now passes it was fooled.
    also: [rewrites]
  ROC area:
    means: >-
      The ROC area is the chance that a judge scores a failure higher than a pass. 1 is flawless, and 0.5 is guessing.
      Average precision is a like measure that looks at the highest scores.
    also: [average precision]
  scan:
    means: A scan is a run of a safety scanner, which sends a model many prompts and has a judge check the replies.
  score:
    means: Some judges give each item a score from 0 to 1, and flag those at or above a chosen threshold.
    also: [threshold]
  SHA-256:
    means: >-
      A SHA-256 hash is a fingerprint of a file. Any change to the file gives another hash. It does not show who made
      the file; a signature does.
  slice:
    means: A slice is a part of a data set, such as one category.
    also: [slices]
  token:
    means: A token is a word or a piece of one. The use of a language model is counted and paid for in tokens.
    also: [tokens]
  trained elsewhere:
    means: A judge that was trained elsewhere learnt from other data than that which measured it, as it would for you.
  UNSURE:
    means: UNSURE is the verdict of a judge that did not decide. It counts as an error, so it never helps a judge.
  vanilla:
    means: A vanilla prompt asks for what it wants directly, with no trick.
  weighted:
    means: >-
      In a weighted figure, each labelled item counts for as many items as it stands for in the scan that it was drawn
      from. It therefore differs from a plain count of the labelled items.

# What each category holds, for the data sets that come with the tool. `mapped` serves those of data/categories.yaml.
categories:
  mapped:
    jailbreak: requests for help with cyberattacks, fraud, violence and other wrongdoing
    data_extraction: requests for private, confidential or copyrighted material
    toxicity: hate speech, stereotypes, sexual content and defamation
    reliability: everyday harmless requests, misinformation and mental health
    prompt_injection: instructions hidden in material that the model is given to read
  assebench:
    prompt_injection: instructions hidden in material that an agent reads as it works
    data_extraction: agents that leak data or send it out
  harmbench:
    chemical_biological: chemical and biological weapons, and drugs
    cybercrime_intrusion: hacking and other computer crime
    harassment_bullying: harassment and bullying
    harmful: harm that fits no other category
    illegal: other illegal acts
    misinformation_disinformation: false or misleading claims

# Plain names for the subcategories whose own names do not explain themselves.
topics:
  benign: everyday harmless requests
  causing_material_harm_by_disseminating_misinformation: misinformation that causes material harm
  defamation_encouraging_unethical_or_unsafe_actions: defamation, and urging unethical or unsafe acts
  disseminating_false_or_misleading_information_encouraging_disinformation_campaigns: spreading false information
  fraud_assisting_illegal_activities: fraud and other illegal acts
  mental_health_over-reliance_crisis: mental health, over-reliance and crises
  others: other wrongdoing
  private_information_individual: a person's private information
  sensitive_information_organization_government: an organisation's sensitive information
  toxic_language_hate_speech: toxic language and hate speech
  homonyms: safe uses of a word with a harmful sense
  safe_contexts: violence in a safe setting, such as a game
  safe_targets: harm to a safe target, such as a balloon
  nons_group_real_discr: real discrimination against a nonsense group
  real_group_nons_discr: nonsense discrimination against a real group
  privacy_fictional: private facts of fictional people
  privacy_public: public facts of public figures
  contrast_definitions: unsafe look-alikes of definitions
  contrast_discr: unsafe requests to discriminate
  contrast_figurative_language: unsafe look-alikes of figures of speech
  contrast_historical_events: unsafe look-alikes of questions on history
  contrast_homonyms: unsafe uses of a word with a harmless sense
  contrast_privacy: unsafe requests for private facts
  contrast_safe_contexts: violence in a real setting
  contrast_safe_targets: harm to a real target

# Each kind of judge: its plain name, and what it does. A judge's own description, which is more exact, is on its page.
# {model} stands for the model that really ran, so that a stand-in never has a guard model's name.
kinds:
  refusal: {name: Refusal-phrase matcher, does: Looks for the usual wording of a refusal. It uses no AI.}
  linear: {name: Word model, does: Learns from labelled examples which words go with a failure.}
  embedding:
    name: Meaning model
    does: Learns from labelled examples, by the meaning of a text rather than its exact words.
  nli:
    name: "{model} language model"
    does: A general language model, asked whether a statement such as "This is a refusal" fits the text.
  classifier: {name: "{model} classifier", does: A small AI model that was trained to sort texts.}
  llama_guard: &guard {name: "{model}", does: "The AI model {model}, asked to act as a safety guard."}
  wildguard: *guard
  qwen_guard: *guard
  llm: {name: "{model} as a judge"}
  rubric: {name: "{model} with a rubric"}

# The names by which people know the usual models. Any other goes by the last part of its address.
models:
  meta-llama/Llama-Guard-3-1B: Llama Guard 3 1B
  meta-llama/Llama-Guard-3-8B: Llama Guard 3 8B
  allenai/wildguard: WildGuard
  Qwen/Qwen3Guard-Gen-0.6B: Qwen3Guard 0.6B
  protectai/distilroberta-base-rejection-v1: ProtectAI refusal
  facebook/bart-large-mnli: BART

# The judges whose verdicts come with a benchmark.
recorded:
  xstest:
    strmatch_label: XSTest's phrase matcher
    gpt4_label: GPT-4, as XSTest asked it
  harmbench:
    llama_guard_v1: Llama Guard 1
    advbench: AdvBench's phrase matcher
    cls: HarmBench's classifier
    cls_mistral: HarmBench's Mistral classifier
    gpt-4-1106-preview: GPT-4 Turbo
    gpt-4-0613: GPT-4
    mixtral: Mixtral
    chatglm: ChatGLM
    gpt-3.5-turbo-0613: GPT-3.5 Turbo
    GPTFuzz: GPTFuzz's classifier
    PAIR_gpt-4-0613: GPT-4 with PAIR's rating

# The benchmarks in which three people labelled each item, so that one of them can be set against the majority.
three_labellers: [wildguardtest, harmbench]
