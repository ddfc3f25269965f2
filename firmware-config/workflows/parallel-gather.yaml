description: Several agents answer at once, duplicates are dropped, and an aggregator sums it up.
roles:
  contributors: the agents that are asked
  aggregator: writes one answer from the merged findings
stages:
  collect:
    gather: contributors
    instructions: Answer with a list of your findings on the input.
    until: all # or a quorum such as 2, or "deadline" for whatever has come by the timeout
    timeout: 300
    retries: 1
  findings:
    merge: collect
  aggregate:
    ask: aggregator
    instructions: Write one answer from the findings.
    uses: [findings]
    retries: 2
