# The faults, in the order in which they are injected: those that leave no valid code come last.
#   kind: the class of the failure    cause: the strategy that repairs it
#   mess: it is in the table, and not in the code
#   edits: regular expressions with their replacements, of which one that fits is made.
# A fault with no edits has a function in faults.py.
total_row:
  kind: logic
  cause: total_rows
  mess: true
dressed_numbers:
  kind: runtime
  cause: number_cleaning
  mess: true
numbers_as_text:
  kind: runtime
  cause: type_conversion
  mess: true
dates_as_text:
  kind: runtime
  cause: dates
  mess: true
annotated_names:
  kind: semantic
  cause: relaxed_filters
  mess: true
untidy_labels:
  kind: semantic
  cause: relaxed_filters
  mess: true
quoted_number:
  kind: runtime
  cause: type_conversion
  edits:
    - ['(\] [=<>]=? )(\d+)', '\1''\2''']
lower_case_value:
  kind: semantic
  cause: relaxed_filters
misspelt_value:
  kind: semantic
  cause: value_matching
other_value:
  kind: semantic
  cause: value_matching
lost_filter:
  kind: semantic
  cause: value_matching
  edits:
    - ['df\[df\[''[^'']+''\] == [^\]]+\]', 'df']
    - ['df\.loc\[df\[''[^'']+''\] == [^\],]+, ', 'df[']
other_bound:
  kind: semantic
  cause: relaxed_filters
  edits:
    - ['(\] [<>])= ', '\1 ']
    - ['(\] [<>]) ', '\1= ']
and_for_or:
  kind: logic
  cause: empty_results
  edits:
    - ['\) \| \(', ') & (']
extra_condition:
  kind: logic
  cause: empty_results
other_aggregate:
  kind: semantic
  cause: aggregation
  edits:
    - ['\]\.(mean|median)\(', '].sum(']
    - ['\]\.(sum|median)\(', '].mean(']
    - ['\]\.(sum|nunique)\(', '].count(']
rows_for_count:
  kind: semantic
  cause: aggregation
  edits:
    - ['= len\((.*)\)$', '= \1']
    - ['\.shape\[0\]$', '']
reversed:
  kind: semantic
  cause: sort_direction
  edits:
    - ['(\.|idx)max\(', '\1min(']
    - ['(\.|idx)min\(', '\1max(']
    - ['nlargest', 'nsmallest']
    - ['nsmallest', 'nlargest']
    - [', ascending=False', '']
    - ['(sort_values\(''[^'']+'')\)', '\1, ascending=False)']
gap_let_through:
  kind: runtime
  cause: missing_values
  edits:
    - ['^(?!.*groupby)(.*\])\.(sum|mean|max|min)\(\)', '\1.values.\2()']
    - ['^(?!.*groupby)(.*\])\.(sum|mean|idxm..)\(\)', '\1.astype(int).\2()']
    - ['df\.loc\[df\[(''[^'']+'')\]\.idxmax\(\), (.*)\]', 'df.sort_values(\1)[\2].iloc[-1]']
wrong_shape:
  kind: semantic
  cause: answer_shape
  edits:
    - ['(idxm..\(\)), ''[^'']+''\]$', '\1]']
    - ['= \w+\.loc\[(.*)\.idx(m..)\(\), ''[^'']+''\]$', '= \1.\2()']
    - ['= \w+\.loc\[(.*\.idxm..\(\)), ''[^'']+''\]$', '= \1']
    - ['\.idx(m..)\(\)$', '.\1()']
    - ['\.idxm..\(\)$', '']
    - ['(?<=[)\]])\[''[^'']+''\]\.(iloc\[0\]|values\[0\]|tolist\(\))\Z', '']
    - ['(\.iloc\[0\])\[''[^'']+''\]$', '\1']
wrong_position:
  kind: logic
  cause: index_bounds
  edits:
    - ['\.iloc\[-1\]', '.iloc[len(df)]']
    - ['\.iloc\[2\]', '.iloc[3]']
    - ['\.iloc\[1\]', '.iloc[2]']
    - ['\.(iloc|values)\[0\]', '.\1[1]']
    - ['\]\.(?:iloc|values)\[(0|-1)\]', '][\1]']
other_column:
  kind: semantic
  cause: column_names
misspelt_column:
  kind: runtime
  cause: column_names
invented_column:
  kind: runtime
  cause: column_names
python_operators:
  kind: runtime
  cause: syntax
  edits:
    - ['\((df\[[^()]+)\) ([&|]) \((df\[[^()]+)\)', '\1 \2 \3']
    - ['\) & \(', ') and (']
    - ['\) \| \(', ') or (']
removed_api:
  kind: runtime
  cause: removed_apis
  edits:
    - ['\.loc\[', '.ix[']
    - ['\.sort_values\(', '.sort(']
    - ['\.values\[', '.as_matrix()[']
    - ['\]\.iloc\[(-?\d)\]', '].iget(\1)']
    - ['= int\(', '= np.int(']
stuck_loop:
  kind: timeout
  cause: slow_loops
  edits:
    - ['^    (\w+ \+= 1)\n(?=answer)', '']
    - ['^(    \w+ \+= 1\n)(?=answer)', '    \1']
lost_import:
  kind: runtime
  cause: imports
  edits:
    - ['^(import|from) .*\n', '']
outside_world:
  kind: runtime
  cause: imports
  edits:
    - ['\A', "df = pd.read_csv('data.csv')\n"]
    - ['\A', "import table_tools\n"]
    - ['(?<== )df(?=[.\[])', 'data']
no_answer:
  kind: logic
  cause: missing_answer
  edits:
    - ['^answer = ', 'result = ']
    - ['^answer = (.*)', 'print(\1)']
    - ['^answer = ', '']
broken_syntax:
  kind: syntax
  cause: syntax
  edits:
    - ['[)\]]\Z', '']
    - ['\)\Z', '))']
    - ['(\[\w+\[''[^'']+''\]) == ', '\1 = ']
    - ["'([^']+)'", "\u2018\\1\u2019"]
    - ['\A', "Here is the code you asked for:\n"]
    - ['\A', '  ']
    - [':$', '']
    - ['\) & \(', ') && (']
    - ['^answer = ', 'return ']
