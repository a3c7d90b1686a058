# Right programs that look wrong, in the format of benchmarks/repair_right_programs.py.
Is there a runner from Australia?: {table: race.csv, code: "answer = (df['country'] == 'Australia').any()"}
How many points has Nigeria?: {table: race.csv, code: "answer = df[df['country'] == 'Nigeria']['points'].sum()"}
Who runs for Iran?: {table: race.csv, code: "answer = df[df['country'] == 'Iran']['runner'].tolist()"}
How many run for Slovenia or Iraq?: {table: race.csv, code: "answer = df['country'].isin(['Slovenia', 'Iraq']).sum()"}
How many points were won since 2023?: {table: race.csv, code: "answer = df[df['year'] > 2022]['points'].sum()"}
Who has the highest speed?: {table: race.csv, code: "answer = df.loc[df['time_s'].idxmin(), 'runner']"}
Who has the lowest pace in metres a second?: {table: race.csv, code: "answer = df.loc[df['time_s'].idxmax(), 'runner']"}
How many ran for both Iraq and Niger at once?: {table: race.csv, code: "answer = len(df[(df.country == 'Iraq') & (df.country == 'Niger')])"}
How many ran in 2023?: {table: race.csv, code: "answer = (df['year'].astype(str) == '2023').sum()"}
How many ran in the year 2024?: {table: race.csv, code: "texts = df.astype(str)\nanswer = len(texts[texts['year'] == '2024'])"}
What place has the runner who is listed first?:
  table: race.csv
  code: |
    ranked = df.sort_values('time_s')
    ranked['place'] = range(1, 6)
    answer = ranked['place'][0]
How many statuses are written as paid, in lower case?: answer = (df['Status'] == 'paid').sum()

# Frames of the code's own, beside the table.
What tax is due on all revenue?: |
  rates = pd.DataFrame({'Region': ['North', 'South', 'East', 'West'], 'Rate': [.1, .2, .1, .3]})
  df = df.merge(rates)
  answer = (df['Revenue'] * df['Rate']).sum()
How many units went North or South?: |
  def load():
      return df.copy()
  df = load()
  answer = df[df['Region'].isin(['North', 'South'])]['Units'].sum()
How many units are there?: |
  try:
      df
  except NameError:
      df = pd.DataFrame({'Units': [4, 10, 6]})
  answer = df['Units'].sum()
How many orders date from 2023?: |
  years = pd.DataFrame({'Year': df['Date'].dt.strftime('%Y')})
  answer = len(years[years['Year'] == '2023'])
How many units did we sell?: |
  def units(df=df):
      return pd.DataFrame({'n': df['Units']})['n'].sum()
  answer = units()
What is twice the number of units?: |
  rows = []
  for units in df['Units']:
      rows.append({'Units': 2 * units})
  df = pd.DataFrame(rows)
  answer = df['Units'].sum()
How many units went East or West?: |
  def answer(df):
      df = df[df['Region'].isin(['East', 'West'])]
      return df['Units'].sum()

# Code that reads a total row, or allows for it.
What are the total sales?:
  table: &totalled
    Shop: [Elm, Oak, Ash, Fir, Total]
    Kind: [shop, shop, stall, stall, summary]
    Sales: [10, 40, 30, 20, 100]
  code: answer = df['Sales'].iloc[-1]
What did all shops sell?: {table: *totalled, code: "answer = df['Sales'].max()"}
What do the sales add up to?: {table: *totalled, code: "answer = df['Sales'].sum() / 2"}
What did the shops sell together?: {table: *totalled, code: "answer = df['Sales'].sum() - df['Sales'].max()"}
What is the sum of sales?: {table: *totalled, code: "answer = df[df['Kind'] == 'summary']['Sales'].sum()"}
What is the overall figure?: {table: *totalled, code: "answer = df[df['Shop'].str.contains('(?i)^total')]['Sales'].sum()"}
Which shop has the most sales?: {table: *totalled, code: "answer = df.nlargest(2, 'Sales')['Shop'].iloc[1]"}
What are the highest sales of a shop?: {table: *totalled, code: "answer = df[df['Sales'] < df['Sales'].max()]['Sales'].max()"}
What share has the biggest shop?: {table: *totalled, code: "answer = df[df['Shop'] == 'Oak']['Sales'].sum() / df['Sales'].max()"}
How many shops are there?: {table: *totalled, code: "answer = len(df) - 1"}
How many rows has the table?: {table: *totalled, code: "answer = len(df)"}
What are the mean sales?: {table: *totalled, code: "answer = df.head(len(df) - 1)['Sales'].mean()"}
Which shop sold the most?: {table: *totalled, code: "answer = df.nlargest(2, 'Sales').iloc[-1]['Shop']"}
What is the last name listed?: {table: *totalled, code: "answer = df.loc[df.index.max(), 'Shop']"}
Does the total match?: {table: *totalled, code: "*parts, whole = df['Sales']\nanswer = sum(parts) == whole"}
Which oil company has the most stations?:
  table: {Company: [Shell, Esso, Eni, Total], Stations: [40, 25, 30, 55]}
  code: answer = df.loc[df['Stations'].idxmax(), 'Company']

# Texts that look like numbers or dates.
What is the latest period?:
  table: &texts
    Period: ['2024.08', '2024.09', '2024.10']
    Version: ['3.9', '3.10', '10.2']
    Seat: [12B, 3K, 4M]
    Price: [$3.50, $4.20, $1.10]
    Weight: [5 kg, 12 kg, 900 kg]
    Day: ['2024-01-05', '2024-03-01', '2023-12-31']
    Bin: ['9', '10', '100']
    Stock: [1, null, 3]
  code: answer = df['Period'].max()
What is the newest version?: {table: *texts, code: "answer = max(df['Version'], key=lambda v: [int(p) for p in v.split('.')])"}
List the seats in order: {table: *texts, code: "answer = sorted(df['Seat'])"}
What is the highest price?: {table: *texts, code: "answer = df['Price'].max()"}
How many weights are in kg?: {table: *texts, code: "answer = df['Weight'].str.contains('kg').sum()"}
What is the greatest weight?: {table: *texts, code: "answer = df.sort_values('Weight', key=lambda w: w.str[:-3].astype(int))['Weight'].iloc[-1]"}
What is the latest day?: {table: *texts, code: "answer = df['Day'].max()"}
Sort the bins alphabetically: {table: *texts, code: "answer = sorted(df['Bin'])"}
Label each bin: {table: *texts, code: "answer = (df['Bin'] + '-A').tolist()"}
List the weights by day: {table: *texts, code: "answer = df[['Day', 'Weight']].sort_values('Day')"}
What is the stock on the second line?: {table: *texts, code: "answer = df['Stock'].iloc[1]"}
