# Right programs, model-written with the rules in sight and meant to trip them.

"How many runners come from Australia?":
  table: &race
    "Runner": ["Ana", "Ben", "Cai", "Dee"]
    "Country": ["Austria", "Niger", "Slovakia", "Austria"]
    "Year": [2022, 2023, 2023, 2024]
    "Seconds": [61.2, 58.9, 63.4, null]
    "Handicap": [4, 12, 7, 2]
  code: |
    answer = int((df["Country"] == "Australia").sum())
"Who ran for Nigeria or Slovenia?":
  table: *race
  code: |
    answer = df.loc[df["Country"].isin(["Nigeria", "Slovenia"]), "Runner"].tolist()
"How many have run since 2023?":
  table: *race
  code: |
    answer = int((df["Year"] > 2022).sum())
"Who ran before 2022?":
  table: *race
  code: |
    answer = df.loc[df["Year"] < 2022, "Runner"].tolist()
"Who has the top handicap, where lowest is best?":
  table: *race
  code: |
    answer = df.loc[df["Handicap"].idxmin(), "Runner"]
"Who had the highest speed?":
  table: *race
  code: |
    answer = df.loc[df["Seconds"].idxmin(), "Runner"]
"What is the team's time, or nothing if anyone did not finish?":
  table: *race
  code: |
    total = df["Seconds"].to_numpy().sum()
    answer = None if np.isnan(total) else total
"What is the combined time? It is unknown if one is missing.":
  table: *race
  code: |
    answer = df["Seconds"].sum(skipna=False)
"What was Dee's time, if she has one?":
  table: *race
  code: |
    answer = df.loc[df["Runner"] == "Dee", "Seconds"].values.max()
"Is any country typed as lower-case austria?":
  table: *race
  code: |
    answer = bool((df["Country"] == "austria").any())
"Is there a column spelt exactly 'year'?":
  table: *race
  code: |
    try:
        df["year"]
        answer = True
    except KeyError:
        answer = False
"How many years were entered as the text '2023' and not as a number?":
  table: *race
  code: |
    answer = int((df["Year"] == "2023").sum())
"How many shops did I go to?":
  table: &shops
    "Shop": ["Aldi", "Costco", "Lidl", "Total Wine"]
    "Visits": [2, 3, 1, 6]
  code: |
    answer = len(df)
"Which shop did I visit most?":
  table: *shops
  code: |
    answer = df.loc[df["Visits"].idxmax(), "Shop"]
"How many shopping trips did I make?":
  table: *shops
  code: |
    answer = df["Visits"].sum()
"Which brand has the most stations?":
  table: &fuel
    "Brand": ["Shell", "Esso", "Total"]
    "Stations": [3, 2, 5]
  code: |
    answer = df.loc[df["Stations"].idxmax(), "Brand"]
"How many stations do Shell, Esso and Total have between them?":
  table: *fuel
  code: |
    answer = df["Stations"].sum()
"How many bottles of detergent are there?":
  table: &soap
    "Detergent": ["All", "Tide", "Persil"]
    "Bottles": [4, 1, 3]
  code: |
    answer = df["Bottles"].sum()
"Which quarter was cheaper overall?":
  table: &costs
    "Item": ["Rent", "Wages", "Travel", "TOTAL"]
    "Account": ["4100", "4200", "4300", "9999"]
    "Q1": [3000, 9000, 400, 12400]
    "Q2": [3000, 9500, 300, 12800]
  code: |
    answer = df.iloc[-1][["Q1", "Q2"]].astype(float).nsmallest(1).index[0]
"What does the summary in capitals give for the half year?":
  table: *costs
  code: |
    answer = df.loc[df["Item"].str.isupper(), ["Q1", "Q2"]].sum().sum()
"What is booked to accounts beginning with 9 in Q1?":
  table: *costs
  code: |
    answer = df.loc[df["Account"].str.startswith("9"), "Q1"].sum()
"How many figures in Q1 are above 10000?":
  table: *costs
  code: |
    answer = int((df["Q1"] > 10000).sum())
"What is the largest number in the Q2 column, so that I can size the axis?":
  table: *costs
  code: |
    answer = df["Q2"].max()
"What did Q1 cost?":
  table: *costs
  code: |
    answer = df["Q1"].sum() / 2
"What did the half year cost?":
  table: *costs
  code: |
    last = df.iloc[len(df) - 1]
    answer = last["Q1"] + last["Q2"]
"How wide is the longest label?":
  table: *costs
  code: |
    answer = df["Item"].str.len().max()
"What is the grand total for both quarters?":
  table: *costs
  code: |
    for _, row in df.iterrows():
        last = row
    answer = sum([last["Q1"], last["Q2"]])
"How many marks are just a dash?":
  table: &marks
    "Pupil": ["Al", "Bea", "Cy", "Di", "Ed", "Flo"]
    "Class": ["A", "A", "A", "B", "B", "B"]
    "Mark": ["9", "-", "-", "85", "70", "100"]
  code: |
    answer = int(df.eq("-")["Mark"].sum())
"How many pupils are marked absent, with a dash?":
  table: *marks
  code: |
    absent = df == "-"
    answer = absent["Mark"].sum()
"What is the most mark entries, dashes too, that one class has?":
  table: *marks
  code: |
    answer = df.groupby("Class").count()["Mark"].min()
"How many mark cells are filled in with anything?":
  table: *marks
  code: |
    answer = df.notna()["Mark"].sum()
"Who has a dash for a mark, in mark order?":
  table: *marks
  code: |
    answer = df.query("Mark == '-'").sort_values("Mark")["Pupil"].tolist()
"List the rooms in dictionary order.":
  table: &rooms
    "Room": ["9", "101", "20", "1100"]
    "Digit": ["4", "7", "1", "9"]
    "Zip": ["02134", "10001", "94105", "60601"]
    "Version": ["1.9", "1.10", "1.2", "2.0"]
    "Seat": ["12B", "3K", "7A", "21C"]
    "Fee": ["$90", "$300", "$45", "$1,200"]
    "Wing": ["East", "West", "East", "West"]
  code: |
    answer = sorted(df["Room"])
"Sort the room labels A to Z, character by character.":
  table: *rooms
  code: |
    answer = df["Room"].sort_values().tolist()
"Which room would a plain ASCII sort put first?":
  table: *rooms
  code: |
    answer = df["Room"].min()
"What door code do the digits spell when joined?":
  table: *rooms
  code: |
    answer = df["Digit"].sum()
"Which zip code sorts first?":
  table: *rooms
  code: |
    answer = df["Zip"].min()
"What is the newest version?":
  table: *rooms
  code: |
    answer = max(df["Version"], key=lambda v: tuple(map(int, v.split("."))))
"Which seats are there, in the order of their labels?":
  table: *rooms
  code: |
    answer = sorted(df["Seat"])
"What is the highest fee in the East wing?":
  table: *rooms
  code: |
    answer = df.loc[df["Wing"] == "East", "Fee"].max()
"How many tasks are due after June 2024 or still undated?":
  table: &tasks
    "Task": ["Plan", "Build", "Test", "Ship"]
    "Due": ["2024-01-15", "2024-06-01", "TBD", "2024-09-30"]
    "Begun": ["15/01/2023", "02/03/2023", "20/02/2023", "01/12/2022"]
  code: |
    answer = int((df["Due"] > "2024-06-30").sum())
"List the tasks by due date, undated ones last.":
  table: *tasks
  code: |
    answer = df.sort_values("Due")["Task"].tolist()
"Which task began on the earliest day of its month?":
  table: *tasks
  code: |
    answer = df.sort_values("Begun")["Task"].iloc[0]
"Which tasks began in order of day of the month, for the monthly reminders?":
  table: *tasks
  code: |
    answer = df.sort_values("Begun")["Task"].tolist()
"How many units did North and South sell?":
  code: |
    def answer(df):
        return df.loc[df["Region"].isin(["North", "South"]), "Units"].sum()
"How many units did East and West sell?":
  code: |
    def solve(table):
        return table.loc[table["Region"].isin(["East", "West"]), "Units"].sum()
    
    answer = solve(df)
"How many desks and lamps were sold?":
  code: |
    def solve(table):
        return table.loc[table["Product"].isin(["Desk", "Lamp"]), "Units"].sum()
    
    answer = solve
"What is the tax, at 10% in the North and 20% in the South?":
  code: |
    rates = pd.DataFrame({"Region": ["North", "South"], "Rate": [0.1, 0.2]})
    df = df.merge(rates)
    answer = (df["Revenue"] * df["Rate"]).sum()
"With a new order of 5 desks at 200, how many units is that in all?":
  code: |
    new = pd.DataFrame({"Product": ["Desk"], "Units": [5], "Price": [200]})
    answer = pd.concat([df, new])["Units"].sum()
"What would 10 boxes of 20 units come to?":
  code: |
    answer = 10 * 20
