description: The robot looks at two spots, three owners' agents say what they notice, and one reports.
stages:
  patrol:
    instructions: Patrol the hall
    steps:
      - { tool: observe }
      - { tool: go_to, args: { place: packing } }
      - { tool: observe }
    retries: 3 # only if the robot was busy, so that nothing ran
  collect:
    gather: [safety, stock, upkeep]
    instructions: List what you notice in the observations.
    uses: [patrol]
  findings:
    merge: collect
    sameIf: [at, what]
  report:
    ask: upkeep
    instructions: Write the patrol report.
    uses: [findings]
    maxVisits: 3
  review:
    review: [safety, stock]
    uses: [findings, report]
    onReject: report
  sign-off:
    signOff: sam
    instructions: Is the report ready?
    uses: [report]
    onReject: report
