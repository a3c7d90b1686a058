# What the model that writes and repairs pandas code is told.
system: "Write short pandas code that answers the question. `df` is loaded. Set `answer`."

# Each example has its own table, or a small model copies the examples' column names.
examples:
  - columns: "'Pet': 'Rex', 'Bo'\n'Age': 3, 11"
    question: who is oldest?
    answer: df.loc[df['Age'].idxmax(), 'Pet']
  - columns: "'Day': 1, 2\n'Sky': 'Rain', 'Sun'"
    question: how many days had rain?
    answer: len(df[df['Sky'] == 'Rain'])
  - columns: "'Book': 'Emma', 'Kim'\n'Author': 'Austen', 'Kipling'"
    question: who wrote kim?
    answer: df.loc[df['Book'] == 'Kim', 'Author'].iloc[0]
  - columns: "'Stop': 'Elm', 'Oak'\n'Zone': 1, 2"
    question: what is the last stop?
    answer: df['Stop'].iloc[-1]

# By strategy.
advice:
  accept: ""
  column_names: "Use only the listed columns, spelt exactly."
  type_conversion: "Compare numbers with numbers: convert text with pd.to_numeric(errors='coerce')."
  number_cleaning: "Strip separators, currency signs and units from the numbers, then convert them."
  dates: "Parse dates with pd.to_datetime before comparing them."
  relaxed_filters: "Loosen the filter: ignore case and spaces, use str.contains, and check its limits."
  value_matching: "Filter on the value that the question names, spelt as in the table."
  missing_values: "Drop the rows with missing values first."
  total_rows: "Leave out the row that is a total of the others."
  index_bounds: "Pick rows with .iloc, whose positions run from 0, and whose last is -1."
  empty_results: "No row passed the filter. Keep only the conditions that the question sets."
  aggregation: "Use the aggregate that is asked for: len to count rows, sum to add, mean to average."
  sort_direction: "Check whether the question wants the highest or the lowest."
  answer_shape: "Set `answer` to just the value that is asked for, not its row or its label."
  missing_answer: "Assign the result to `answer`."
  syntax: "Write complete, valid Python and nothing else."
  imports: "Use df, pd and np as given, import anything else, and read no files."
  removed_apis: "Use only methods of current pandas."
  slow_loops: "Replace loops with operations on whole columns."
  regeneration: "Start again, and answer the question in another way."
