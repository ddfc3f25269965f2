description: An agent does a job, and asks the person responsible for it whenever it is unsure.
roles:
  worker: does the job; its questions go to its owner
personTimeout: 604800 # a week for each answer, across restarts
stages:
  work:
    ask: worker
    instructions: Do what the input asks. If you lack something, ask instead of guessing.
    retries: 2
