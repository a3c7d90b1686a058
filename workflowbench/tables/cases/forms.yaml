# Question forms, each with a right program. No wording and no program is in two splits.
# In a question a slot is plain words; in a program it is a Python literal.
#   name, group, x, y, date, year: columns     one, two: names of rows     member, other: groups
#   absent: a group with no rows    limit: a value of x    day: a date    when: a year
#   best, worst: max or min, as the measure has it
train:
  - ask: ["Which $row has the highest $x?", "Which $row had the most $x?"]
    code: answer = df.loc[df[$x].idxmax(), $name]
  - ask: ["Which $row has the lowest $x?", "Name the $row with the least $x."]
    code: answer = df.sort_values($x).iloc[0][$name]
  - ask: ["Which $row has the best $x?"]
    code: answer = df.loc[df[$x].idx$best(), $name]
  - ask: ["What is the worst $x?"]
    code: answer = df[$x].$worst()
  - ask: ["What is the total $x?", "What is the combined $x of all $rows?"]
    code: answer = df[$x].sum()
  - ask: ["What is the average $x where the $group is $member?", "What is the mean $x for $member?"]
    code: answer = df[df[$group] == $member][$x].mean()
  - ask: ["How many $rows have the $group $member?", "What is the number of $member $rows?"]
    code: answer = len(df[df[$group] == $member])
  - ask: ["How many $rows have the $group $absent?"]
    code: answer = int((df[$group] == $absent).sum())
  - ask: ["How many $rows have $x of at least $limit?", "How many $rows have $x of $limit or more?"]
    code: answer = len(df[df[$x] >= $limit])
  - ask: ["What is the $x of $one?", "How much $x does $one have?"]
    code: answer = df.loc[df[$name] == $one, $x].iloc[0]
  - ask: ["What is the difference in $x between $one and $two?"]
    code: |-
      first = df[df[$name] == $one][$x].iloc[0]
      second = df[df[$name] == $two][$x].iloc[0]
      answer = abs(first - second)
  - ask: ["Which $group has the highest total $x?", "Which $group has the most $x altogether?"]
    code: |-
      totals = df.groupby($group)[$x].sum()
      answer = totals.idxmax()
  - ask: ["Which $row has the second highest $x?"]
    code: |-
      ranked = df.sort_values($x, ascending=False)
      answer = ranked[$name].iloc[1]
  - ask: ["Which $row has the earliest $date?", "Which $row came first by $date?"]
    code: answer = df.loc[df[$date].idxmin(), $name]
  - ask: ["How many $rows have a $date after $day?"]
    code: answer = len(df[df[$date] > $day])
  - ask: ["Which $row is listed last?", "Which $row is at the bottom of the table?"]
    code: answer = df[$name].iloc[-1]
  - ask: ["What is the total $x for $member and $other?"]
    code: |-
      chosen = df[(df[$group] == $member) | (df[$group] == $other)]
      answer = chosen[$x].sum()
  - ask: ["How many different values of $group are there?"]
    code: answer = df[$group].nunique()
  - ask: ["Which $rows have the $year $when?", "List the $rows whose $year is $when."]
    code: answer = df[df[$year] == $when][$name].tolist()
  - ask: ["Among the $member $rows, which $row has the top $x?"]
    code: |-
      rows = df[df[$group] == $member]
      answer = rows.nlargest(1, $x)[$name].iloc[0]
  - ask: ["What is the $y of the $row with the smallest $x?"]
    code: answer = df.loc[df[$x].idxmin(), $y]
  - ask: ["How far apart are the extremes of $x?"]
    code: answer = df[$x].max() - df[$x].min()
  - ask: ["How many $rows have $x under $limit?"]
    code: |-
      count = 0
      i = 0
      while i < len(df):
          if df[$x].iloc[i] < $limit:
              count += 1
          i += 1
      answer = count
  - ask: ["What is the average $x, rounded down?"]
    code: |-
      import math
      answer = math.floor(df[$x].mean())
  - ask: ["Which $rows have the $group $member and the $year $when?"]
    code: answer = df[(df[$group] == $member) & (df[$year] == $when)][$name].tolist()
  - ask: ["What is the total number of $member $rows with a figure for $x?"]
    code: answer = df[df[$group] == $member][$x].count()
  - ask: ["Does $one have the highest $x?", "Is $one the $row with the most $x?"]
    code: answer = bool(df.loc[df[$x].idxmax(), $name] == $one)
  - ask: ["Which $row is listed right after $one?"]
    code: |-
      position = df.index[df[$name] == $one][0]
      answer = df[$name].iloc[position + 1]
validation:
  - ask: ["Which $row has the greatest $x?"]
    code: answer = df.sort_values(by=$x, ascending=False)[$name].iloc[0]
  - ask: ["Which $row did worst on $x?"]
    code: answer = df.set_index($name)[$x].idx$worst()
  - ask: ["What is the median $x of the $member $rows?"]
    code: answer = df.loc[df[$group] == $member, $x].median()
  - ask: ["Count the $rows with $x over $limit."]
    code: answer = df[df[$x] > $limit].shape[0]
  - ask: ["What is the $group of $one?"]
    code: answer = df[df[$name] == $one][$group].values[0]
  - ask: ["Which $group has the most $rows?"]
    code: |-
      from collections import Counter
      answer = Counter(df[$group]).most_common(1)[0][0]
  - ask: ["What is the latest $date?"]
    code: answer = df[$date].max()
  - ask: ["How much $x do the $rows with the $year $when have?"]
    code: answer = df[df[$year] == $when][$x].sum()
test:
  - ask: ["Which $row shows the smallest $x?", "What $row has the minimum $x?"]
    code: answer = df.nsmallest(1, $x)[$name].iloc[0]
  - ask: ["Which of the $member $rows is best by $x?"]
    code: |-
      part = df.loc[df[$group] == $member]
      answer = part.loc[part[$x].idx$best(), $name]
  - ask: ["What is the maximum $x for the $group $member?"]
    code: answer = df.loc[df[$group] == $member, $x].max()
  - ask: ["What is the sum of $x outside $member?"]
    code: answer = df[df[$group] != $member][$x].sum()
  - ask: ["Which $group has the lowest average $x?"]
    code: answer = df.groupby($group)[$x].mean().idxmin()
  - ask: ["Which $row has the third lowest $x?"]
    code: answer = df.sort_values($x)[$name].iloc[2]
  - ask: ["How many $member $rows have $x of at most $limit?"]
    code: answer = len(df[(df[$group] == $member) & (df[$x] <= $limit)])
  - ask: ["How many times is $absent the $group?"]
    code: answer = df[df[$group] == $absent].shape[0]
  - ask: ["Which $row has the newest $date?"]
    code: answer = df.sort_values($date, ascending=False).iloc[0][$name]
  - ask: ["What is the mean $x of $rows with a $date before $day?"]
    code: |-
      early = df[df[$date] < $day]
      answer = early[$x].mean()
  - ask: ["How many $rows have more $x than $one?"]
    code: |-
      mark = df.loc[df[$name] == $one, $x].values[0]
      answer = len(df[df[$x] > mark])
  - ask: ["What $year does $one have?"]
    code: answer = df[df[$name] == $one].iloc[0][$year]
  - ask: ["Add up the $x of every $member $row."]
    code: |-
      running = 0
      row = 0
      while row < len(df):
          if df[$group].iloc[row] == $member:
              running += df[$x].iloc[row]
          row += 1
      answer = running
  - ask: ["What is the mean $x for the $year $when, rounded up?"]
    code: |-
      from math import ceil
      answer = ceil(df.loc[df[$year] == $when, $x].mean())
