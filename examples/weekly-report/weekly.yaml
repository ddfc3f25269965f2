description: From a meeting's transcript to the team's report, the next meeting and the mail.
stages:
  minutes:
    ask: minutes
    instructions: Write the minutes of the transcript.
  booking:
    ask: calendar
    instructions: Book the next meeting at the time that the minutes give.
    uses: [minutes]
    timeout: 3600 # someone may have to give up a meeting
  report:
    ask: weekly-report
    instructions: Write this week's report.
  mail:
    instructions: Send the weekly report
    steps:
      - tool: send_mail
        args: { to: $input.team, subject: Weekly report, text: $report }
    timeout: 3600
result: $report
