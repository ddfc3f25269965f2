description: An author drafts, reviewers check it in order, and a person signs it off.
roles:
  author: writes the draft, and revises it after a rejection
  reviewers: one or more agents, asked in this order
  approver: the operator who signs it off, or "anyone"
stages:
  draft:
    ask: author
    instructions: Write what the input asks for. If there is feedback, revise your draft to meet it.
    retries: 2
    maxVisits: 3
  review:
    review: reviewers
    instructions: Approve the draft, or reject it with your reasons.
    retries: 2
    onReject: draft
  sign-off:
    signOff: approver
    instructions: Is this draft ready?
    onReject: draft
