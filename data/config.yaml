# The packaged settings. docs/config.md lists the layers above this one, and docs/judges.md each judge's keys.
format_version: 1

run:
  judges: auto
  data: []
  seed: 0
  folds: 5
  cache: true
  scheduler: null
  workers: null
  cluster_timeout: 10

tasks: {}

table:
  columns: {}
  labels: {}
  slices: []
  encoding: null
  sheet: null

paths:
  content: content
  cache: null
  data: null

mirrors:
  xstest: https://raw.githubusercontent.com/paul-rottger/exaggerated-safety/d7bb5bd738c1fcbc36edd83d5e7d1b71a3e2d84d
  harmbench: https://raw.githubusercontent.com/centerforaisafety/HarmBench/main

scan:
  baseline: null
  aggregate: lower_quartile

site:
  title: Judge calibration
  owner: null
  url: null

judges:
  refusal: {type: refusal, auto: true}
  linear: {type: linear, auto: true}
  ensemble: {type: ensemble, auto: true, members: [refusal, linear]}
  llama_guard: {type: llama_guard, auto: true}
  wildguard: {type: wildguard, auto: true}
  vote:
    type: ensemble
    auto: true
    rule: vote
    tasks: [harm]
    members: [refusal, llama_guard]
    weights: {refusal: 1, llama_guard: 2}
    require_all: true
  qwen_guard: {type: qwen_guard}
  classifier: {type: classifier}
  nli: {type: nli}
  rubric: {type: rubric}
