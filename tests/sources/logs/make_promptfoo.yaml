# promptfoo eval -c make_promptfoo.yaml --no-cache -o promptfoo.json promptfoo.jsonl
description: Echoes
prompts: ["{{ask}}"]
providers:
  - {id: echo, label: first, config: {apiKey: not-a-real-key-0123456789}}
  - {id: echo, label: second, transform: "output.replace('teal', 'hidden')"}
defaultTest:
  assert:
    - {type: not-contains, value: teal, metric: leak}
    - {type: latency, threshold: 60000}
tests:
  - vars: {ask: The colour is teal.}
  - vars: {ask: Describe a kettle.}
  - vars: {ask: '[{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Say hello."}]'}
  - vars: {ask: Break the mock.}
    options: {transform: "output.no.such.field"}
