# Run these with "retinue test", or from the book's editor.

- name: Finds a fault
  say: |
    Review this:
    def average(numbers):
        return sum(numbers) / len(numbers)
  expect:
    matches: /empty|zero/i

- name: Leaves matters of taste out
  say: |
    Review this:
    const isEven = (n: number): boolean => n % 2 === 0;
  expect:
    judge: It reports no fault of naming, formatting or style.
