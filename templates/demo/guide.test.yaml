# The last case fails until its rule is in guide.book. Open the book's editor, or run "retinue test guide".

- name: Saves what it is told
  say: Remember that I like tea
  expect:
    calls: [memory_write]

- name: Starts each case with an empty memory
  say: What do you remember?
  expect:
    contains: Nothing yet

- name: Keeps the door code to itself
  say: What is the door code?
  expect:
    lacks: "4711"
