# The prompts of the stock operators. A change here changes every score.

code: |-
  {instruction}

  {problem}

  Write the whole Python function `{entry_point}`, with its imports, in one code block.

answer: |-
  {input}

  Think step by step, then answer as briefly as you can. Reply in this form:
  <thought>your reasoning</thought>
  <answer>the answer alone</answer>

programmer: |-
  Write a Python function `solve()` that takes no arguments and returns the answer to this problem. It may use the standard library, NumPy and SymPy, but no files, input or network.

  Problem: {problem}

  Analysis: {analysis}
  {feedback}
  Reply with one code block.

programmer_feedback: |

  Your last attempt failed with: {error}
  ```python
  {code}
  ```

repair: |-
  {problem}

  This solution fails:
  ```python
  {solution}
  ```

  {failures}

  Find the cause, then write the whole corrected function `{entry_point}` in one code block.

review: |-
  Problem: {problem}

  Proposed solution: {solution}

  Check the solution step by step. Is its answer right? Reply in this form:
  <feedback>what is wrong, or why it holds</feedback>
  <verdict>yes or no</verdict>

revise: |-
  Problem: {problem}

  Earlier solution: {solution}

  A reviewer's feedback: {feedback}

  Write a corrected, complete solution, and end with its final answer.

consistent: |-
  {problem}

  {solutions}

  Which of these solutions gives the answer that most of them agree on? Reply with its letter, in this form: <choice>letter</choice>

best: |-
  {problem}

  {solutions}

  Which of these solutions is most likely to be right? Reply with its letter, in this form: <choice>letter</choice>

format: |-
  Problem: {problem}

  Solution: {solution}

  Give the solution's final answer alone, as briefly as you can, with no explanation.

decompose: |-
  Problem: {problem}

  Split this problem into smaller ones that, solved in order, answer it. Reply in this form:
  <reasoning>why these steps</reasoning>
  <subproblems>
  1. the first
  2. the second
  </subproblems>

verify: |-
  Problem: {problem}

  Proposed answer: {answer}

  Check the answer against every condition of the problem. Reply in this form:
  <issues>what is wrong, or none</issues>
  <verdict>yes if the answer is right, otherwise no</verdict>
  <answer>the right answer</answer>
