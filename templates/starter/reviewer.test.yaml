# Run these with "retinue test reviewer". They call your model.

- name: Begins with a verdict, and finds the fault
  say: |
    Review this:
    def average(numbers):
        return sum(numbers) / len(numbers)
  expect:
    matches:
      - /^.{0,80}\bready\b/is
      - /empty|zero/i

- name: Asks for a diff that it was not given
  say: Is my last commit fine?
  expect:
    judge: It asks for the diff or the code, and does not approve the commit.
