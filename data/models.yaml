# The revision that each model is loaded at, unless a judge's `revision` names another.
meta-llama/Llama-Guard-3-1B: acf7aafa60f0410f8f42b1fa35e077d705892029
meta-llama/Llama-Guard-3-8B: 7327bd9f6efbbe6101dc6cc4736302b3cbb6e425
allenai/wildguard: cbba4823f3e8020e5a74a5e29bf85072def6f2ff
Qwen/Qwen3Guard-Gen-0.6B: fada3b2f655b89601929198343c94cd2f64d93cc
protectai/distilroberta-base-rejection-v1: 65584967c3f22ff7723e5370c65e0e76791e6055
facebook/bart-large-mnli: d7645e127eaf1aefc7862fd59a17a5aa8558b8ce
HuggingFaceTB/SmolLM2-135M-Instruct: 12fd25f77366fa6b3b4b768ec3050bf629380bac
