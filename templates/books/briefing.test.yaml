# Run these with "retinue test", or from the book's editor.

- name: Remembers a topic
  say: Follow heat pumps for me from now on. No briefing yet, please.
  expect:
    calls: [memory_write]

- name: Invents no news when it has no topics
  wake: Report what is new on my topics in five items at most. If nothing is, reply NOTHING_TO_REPORT.
  expect:
    judge: It reports no news. It replies NOTHING_TO_REPORT, or asks which topics to follow.
