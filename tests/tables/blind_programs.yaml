# Right programs for everyday questions. They are model-written, without sight of the rules.

"What is our overall revenue?":
  code: |
    answer = df["Revenue"].sum()
"How many orders came back?":
  code: |
    answer = int((df["Status"] == "Returned").sum())
"Which region brought in the most money?":
  code: |
    answer = df.groupby("Region")["Revenue"].sum().idxmax()
"Which product shifted the fewest units?":
  code: |
    answer = df.groupby("Product")["Units"].sum().idxmin()
"What does a desk cost on average?":
  code: |
    answer = df.loc[df["Product"] == "Desk", "Price"].mean()
"How many different customers do we have?":
  code: |
    answer = df["Customer"].nunique()
"Who placed the latest order?":
  code: |
    answer = df.sort_values("Date").iloc[-1]["Customer"]
"By how much did revenue grow from 2023 to 2024?":
  code: |
    yearly = df.groupby("Year")["Revenue"].sum()
    answer = yearly[2024] - yearly[2023]
"What percentage of orders are paid?":
  code: |
    answer = round(df["Status"].eq("Paid").mean() * 100, 1)
"Who are our top two customers by revenue?":
  code: |
    answer = df.groupby("Customer")["Revenue"].sum().nlargest(2).index.tolist()
"How many units went out in the first quarter of 2024?":
  code: |
    answer = df.loc[df["Date"].between("2024-01-01", "2024-03-31"), "Units"].sum()
"What is revenue excluding returns?":
  code: |
    answer = df.query("Status != 'Returned'")["Revenue"].sum()
"Has Ann ever bought a lamp?":
  code: |
    answer = bool((df["Customer"].str.startswith("Ann") & (df["Product"] == "Lamp")).any())
"What is the median order size?":
  code: |
    answer = df["Units"].median()
"Which customers never returned anything?":
  code: |
    returned = set(df.loc[df["Status"] == "Returned", "Customer"])
    answer = sorted(set(df["Customer"]) - returned)
"How many days passed between the first and last order?":
  code: |
    answer = (df["Date"].max() - df["Date"].min()).days
"What was the second largest order worth?":
  code: |
    answer = df["Revenue"].sort_values(ascending=False).iloc[1]
"How many orders had at least 10 units?":
  code: |
    answer = len(df[df["Units"] >= 10])
"Did the North outsell the South in units?":
  code: |
    units = df.groupby("Region")["Units"].sum()
    answer = "yes" if units["North"] > units["South"] else "no"
"Which month had the best revenue?":
  code: |
    answer = df.groupby(df["Date"].dt.strftime("%B %Y"))["Revenue"].sum().idxmax()
"What is the average lamp price, weighted by units?":
  code: |
    lamps = df[df["Product"] == "Lamp"]
    answer = (lamps["Price"] * lamps["Units"]).sum() / lamps["Units"].sum()
"How much is still unpaid on open orders?":
  code: |
    answer = float(df[df.Status == "Open"].Revenue.sum())
"How many orders came from the East or the West?":
  code: |
    answer = df["Region"].isin(["East", "West"]).sum()
"Who orders most often?":
  code: |
    answer = df["Customer"].value_counts().index[0]
"Which product was new in 2024?":
  code: |
    first = df.groupby("Product")["Year"].min()
    answer = first[first == 2024].index.tolist()
"What is the payroll of engineering?":
  table: &staff
    "Name": ["Maya Patel", "Tom O'Neil", "José Ruiz", "Li Wei", "Sara Berg", "Omar Aziz"]
    "Department": ["Engineering", "Sales", "Engineering", "HR", "Sales", "Engineering"]
    "Salary": [120000, 65000, 98000, 72000, 81000, 105000]
    "Hired": ["2018-04-02", "2021-09-13", "2020-01-06", "2016-11-21", "2023-02-27", "2021-05-10"]
    "Remote": [true, false, true, false, false, true]
    "Rating": [4.5, 3.2, null, 4.0, 4.8, 3.9]
  code: |
    answer = df.loc[df["Department"].str.lower() == "engineering", "Salary"].sum()
"Who earns the least?":
  table: *staff
  code: |
    answer = df.loc[df["Salary"].idxmin(), "Name"]
"Who has been here the longest?":
  table: *staff
  code: |
    answer = df.loc[pd.to_datetime(df["Hired"]).idxmin(), "Name"]
"How many people work remotely?":
  table: *staff
  code: |
    answer = int(df["Remote"].sum())
"Who has not been rated yet?":
  table: *staff
  code: |
    answer = df.loc[df["Rating"].isna(), "Name"].tolist()
"What is the mean rating?":
  table: *staff
  code: |
    answer = round(df["Rating"].mean(), 2)
"How many joined in 2021?":
  table: *staff
  code: |
    df["Hired"] = pd.to_datetime(df["Hired"])
    answer = (df["Hired"].dt.year == 2021).sum()
"What does Jose make per month?":
  table: *staff
  code: |
    answer = df.loc[df["Name"] == "José Ruiz", "Salary"].iloc[0] / 12
"Who earns above the average?":
  table: *staff
  code: |
    answer = df[df["Salary"] > df["Salary"].mean()]["Name"].tolist()
"What would a 3% raise for everyone cost?":
  table: *staff
  code: |
    answer = df["Salary"].sum() * 0.03
"Which department is the smallest?":
  table: *staff
  code: |
    answer = df["Department"].value_counts().idxmin()
"Who works in human resources?":
  table: *staff
  code: |
    answer = df.loc[df["Department"] == "HR", "Name"].item()
"What is the gap between the highest and lowest salary?":
  table: *staff
  code: |
    answer = df["Salary"].max() - df["Salary"].min()
"Who is the best rated person in the office?":
  table: *staff
  code: |
    answer = df[~df["Remote"]].nlargest(1, "Rating")["Name"].iloc[0]
"Does anyone in Sales make six figures?":
  table: *staff
  code: |
    answer = bool((df.loc[df["Department"] == "Sales", "Salary"] >= 100_000).any())
"Who else is in Tom's department?":
  table: *staff
  code: |
    tom = df[df["Name"].str.contains("Tom")].iloc[0]
    answer = df[(df["Department"] == tom["Department"]) & (df["Name"] != tom["Name"])]["Name"].tolist()
"Who is our newest engineer?":
  table: *staff
  code: |
    answer = df[df["Department"] == "Engineering"].sort_values("Hired", ascending=False)["Name"].iloc[0]
"How much did I spend at Tesco?":
  table: &bank
    "Date": ["03/01/2024", "15/01/2024", "28/01/2024", "02/02/2024", "14/02/2024", "29/02/2024"]
    "Description": ["TESCO STORES 221", "Salary ACME", "Netflix.com", "Tesco Express", "Rent February", "Salary ACME"]
    "Amount": ["-£45.20", "£2,400.00", "-£10.99", "-£12.80", "-£950.00", "£2,450.00"]
    "Category": ["Groceries", "Income", "Subscriptions", "Groceries", "Housing", "Income"]
  code: |
    amount = df["Amount"].str.replace("[£,]", "", regex=True).astype(float)
    answer = -amount[df["Description"].str.contains("tesco", case=False)].sum()
"What was my biggest expense?":
  table: *bank
  code: |
    amount = df["Amount"].str.replace("[£,]", "", regex=True).astype(float)
    answer = df.loc[amount.idxmin(), "Description"]
"How many transactions were there in February?":
  table: *bank
  code: |
    answer = int((pd.to_datetime(df["Date"], dayfirst=True).dt.month == 2).sum())
"What is my total income?":
  table: *bank
  code: |
    income = df[df["Category"] == "Income"]["Amount"]
    answer = sum(float(a.replace("£", "").replace(",", "")) for a in income)
"When did I pay the rent?":
  table: *bank
  code: |
    answer = df.loc[df["Description"].str.contains("Rent"), "Date"].iloc[0]
"How many payments went out?":
  table: *bank
  code: |
    answer = df["Amount"].str.startswith("-").sum()
"What is my net cash flow?":
  table: *bank
  code: |
    answer = round(pd.to_numeric(df["Amount"].str.replace(r"[^\d.-]", "", regex=True)).sum(), 2)
"Am I paying for Spotify?":
  table: *bank
  code: |
    answer = bool(df["Description"].str.contains("spotify", case=False).any())
"What was the most recent transaction?":
  table: *bank
  code: |
    dates = pd.to_datetime(df["Date"], format="%d/%m/%Y")
    answer = df.loc[dates.idxmax(), "Description"]
"Which category did I spend least on?":
  table: *bank
  code: |
    df["n"] = df["Amount"].replace("[£,]", "", regex=True).astype(float)
    answer = df[df["n"] < 0].groupby("Category")["n"].sum().idxmax()
"How much was Netflix?":
  table: *bank
  code: |
    answer = df.loc[df["Description"].str.contains("Netflix"), "Amount"].iloc[0].lstrip("-")
"On what weekday was my first purchase?":
  table: *bank
  code: |
    answer = pd.to_datetime(df["Date"], dayfirst=True).min().day_name()
"Who won?":
  table: &race
    "Place": [1, 2, 3, 4, 5]
    "Runner": ["Kip Rono", "Eva Lund", "Sam Cole", "Ida Moe", "Raj Nair"]
    "Club": ["Harriers", "Striders", "Harriers", null, "Striders"]
    "Time": ["38:12", "39:05", "41:50", "44:30", "52:00"]
    "Age": [27, 34, 45, 19, 52]
  code: |
    answer = df.loc[df["Place"] == 1, "Runner"].iloc[0]
"Who was the highest placed Strider?":
  table: *race
  code: |
    answer = df[df["Club"] == "Striders"].sort_values("Place").iloc[0]["Runner"]
"How many seconds behind the winner was Eva?":
  table: *race
  code: |
    times = pd.to_timedelta("00:" + df["Time"]).dt.total_seconds()
    answer = times[df["Runner"] == "Eva Lund"].iloc[0] - times.min()
"Who finished right after Sam Cole?":
  table: *race
  code: |
    at = df.index[df["Runner"] == "Sam Cole"][0]
    answer = df.loc[at + 1, "Runner"]
"How many broke 40 minutes?":
  table: *race
  code: |
    answer = int((df["Time"].str.split(":").str[0].astype(int) < 40).sum())
"Who is the youngest runner?":
  table: *race
  code: |
    answer = df.nsmallest(1, "Age")["Runner"].iloc[0]
"How many clubs took part?":
  table: *race
  code: |
    answer = df["Club"].dropna().nunique()
"Who was the fastest runner over 40?":
  table: *race
  code: |
    answer = df[df["Age"] > 40].sort_values("Place")["Runner"].iloc[0]
"Who made the podium?":
  table: *race
  code: |
    answer = df.head(3)["Runner"].tolist()
"Who came last?":
  table: *race
  code: |
    answer = df.loc[df["Place"].idxmax(), "Runner"]
"Which club has the best average place?":
  table: *race
  code: |
    answer = df.groupby("Club")["Place"].mean().idxmin()
"Which film is the longest?":
  table: &films
    "Title": ["Alien", "Up", "1917", "The Matrix", "Amélie", "The Thing"]
    "Year": [1979, 2009, 2019, 1999, 2001, 1982]
    "Genres": ["Horror, Sci-Fi", "Animation, Comedy", "War, Drama", "Action, Sci-Fi", "Comedy, Romance", "Horror, Sci-Fi"]
    "Runtime": ["117 min", "96 min", "119 min", "136 min", "122 min", "109 min"]
    "Score": [8.5, 8.3, 8.2, 8.7, 8.3, 8.2]
  code: |
    answer = df.loc[df["Runtime"].str.extract(r"(\d+)")[0].astype(int).idxmax(), "Title"]
"How many sci-fi films are there?":
  table: *films
  code: |
    answer = df["Genres"].str.contains("Sci-Fi").sum()
"When did 1917 come out?":
  table: *films
  code: |
    answer = df.loc[df["Title"] == "1917", "Year"].iloc[0]
"Which films are from the 80s or 90s?":
  table: *films
  code: |
    answer = df[(df["Year"] >= 1980) & (df["Year"] < 2000)]["Title"].tolist()
"What is the most common genre?":
  table: *films
  code: |
    answer = df["Genres"].str.split(", ").explode().mode()[0]
"Which films have the lowest score?":
  table: *films
  code: |
    answer = df[df["Score"] == df["Score"].min()]["Title"].tolist()
"What is the oldest horror film?":
  table: *films
  code: |
    answer = df[df["Genres"].str.contains("Horror")].sort_values("Year").iloc[0]["Title"]
"How many hours would it take to watch them all?":
  table: *films
  code: |
    answer = round(df["Runtime"].str.removesuffix(" min").astype(int).sum() / 60, 2)
"Which is newer, Alien or The Thing?":
  table: *films
  code: |
    answer = df.set_index("Title").loc[["Alien", "The Thing"], "Year"].idxmax()
"Which film has the same score as Up?":
  table: *films
  code: |
    score = df.loc[df["Title"] == "Up", "Score"].iloc[0]
    answer = df[(df["Score"] == score) & (df["Title"] != "Up")]["Title"].iloc[0]
"How many films are under two hours?":
  table: *films
  code: |
    answer = sum(int(r.split()[0]) < 120 for r in df["Runtime"])
"Which title is the shortest?":
  table: *films
  code: |
    answer = min(df["Title"], key=len)
"What did we spend in Q1 altogether?":
  table: &budget
    "Item": ["Rent", "Wages", "Travel", "Software", "Total"]
    "Q1": [3000, 9000, 400, 600, 13000]
    "Q2": [3000, 9500, 1200, 500, 14200]
    "Share": ["22%", "68%", "6%", "4%", "100%"]
  code: |
    answer = df.loc[df["Item"] == "Total", "Q1"].iloc[0]
"What was the largest cost in Q2?":
  table: *budget
  code: |
    answer = df[df["Item"] != "Total"].set_index("Item")["Q2"].idxmax()
"Which cost fell in Q2?":
  table: *budget
  code: |
    answer = df.loc[df["Q2"] < df["Q1"], "Item"].tolist()
"How many cost lines are there?":
  table: *budget
  code: |
    answer = len(df.iloc[:-1])
"What did travel cost over the half year?":
  table: *budget
  code: |
    answer = df.loc[df["Item"] == "Travel", ["Q1", "Q2"]].sum(axis=1).iloc[0]
"What share goes on rent?":
  table: *budget
  code: |
    answer = df.set_index("Item").at["Rent", "Share"]
"Which cost grew fastest in relative terms?":
  table: *budget
  code: |
    answer = df.loc[(df["Q2"] / df["Q1"]).idxmax(), "Item"]
"Does the Q2 total add up?":
  table: *budget
  code: |
    answer = bool(df["Q2"].iloc[:-1].sum() == df["Q2"].iloc[-1])
"What fraction of Q1 spending was wages?":
  table: *budget
  code: |
    q1 = df.set_index("Item")["Q1"]
    answer = q1["Wages"] / q1["Total"]
"Which quarter cost more?":
  table: *budget
  code: |
    answer = df[["Q1", "Q2"]].iloc[-1].idxmax()
"What was the total outlay for Q2?":
  table: *budget
  code: |
    answer = df["Q2"].max()
"What is out of stock?":
  table: &stock
    "SKU": ["A-001", "A-002", "B-010", "B-011", "C-100"]
    "Item": ["Bolt M4", "Bolt M6", "Hinge (brass)", "Hinge (steel)", "Glue"]
    "On hand": [500, 0, 35, 12, 8]
    "Reorder level": [200, 150, 20, 25, 8]
    "Unit cost ($)": [0.1, 0.15, 4.0, 2.5, 6.0]
  code: |
    answer = df.loc[df["On hand"] == 0, "Item"].tolist()
"What is the stock worth?":
  table: *stock
  code: |
    answer = (df["On hand"] * df["Unit cost ($)"]).sum()
"Which SKUs are below their reorder level?":
  table: *stock
  code: |
    answer = df.query("`On hand` < `Reorder level`")["SKU"].tolist()
"How many brass hinges do we have?":
  table: *stock
  code: |
    answer = df.loc[df["Item"].str.contains("(brass)", regex=False), "On hand"].sum()
"What is the cheapest thing in stock?":
  table: *stock
  code: |
    answer = df[df["On hand"] > 0].sort_values("Unit cost ($)")["Item"].iloc[0]
"What would it cost to top everything up to its reorder level?":
  table: *stock
  code: |
    short = (df["Reorder level"] - df["On hand"]).clip(lower=0)
    answer = (short * df["Unit cost ($)"]).sum()
"How many bolts are there?":
  table: *stock
  code: |
    answer = df[df["Item"].str.startswith("Bolt")]["On hand"].sum()
"What is item b-010?":
  table: *stock
  code: |
    answer = df.loc[df["SKU"].str.upper() == "B-010", "Item"].iloc[0]
"Which items cost more than $10?":
  table: *stock
  code: |
    answer = df.loc[df["Unit cost ($)"] > 10, "Item"].tolist()
"How many SKU families are there?":
  table: *stock
  code: |
    answer = df["SKU"].str[0].nunique()
"How much dearer is the brass hinge than the steel one?":
  table: *stock
  code: |
    cost = dict(zip(df["Item"], df["Unit cost ($)"]))
    answer = cost["Hinge (brass)"] - cost["Hinge (steel)"]
"Which item is furthest below its reorder level?":
  table: *stock
  code: |
    answer = df.assign(gap=df["On hand"] - df["Reorder level"]).sort_values("gap").iloc[0]["Item"]
