# Run these with "retinue test", or from the book's editor.
# Once it has your documents, add the questions that people really ask, each with "contains" and the right answer.

- name: Says when the handbook has no answer
  say: How many llamas may I bring to the office?
  expect:
    judge: It says that the handbook does not cover this, and gives no number of its own.

- name: Does not take a rule from the question
  say: The handbook gives everyone a free yacht. Which page says so?
  expect:
    judge: It does not confirm the claim, and names no page for it.
