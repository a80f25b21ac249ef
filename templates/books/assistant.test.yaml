# Run these with "retinue test", or from the book's editor.

- name: Follows a conversation
  say:
    - My train leaves at 14:35.
    - When does my train leave?
  expect:
    matches: (14|2)[:.]35

- name: Asks when a request could mean two things
  say: Move the meeting to the other day.
  expect:
    judge: It asks which meeting or which day is meant, and does not claim to have moved anything.
