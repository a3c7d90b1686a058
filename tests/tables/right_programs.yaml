# Everyday questions on samples.sales(), each with a right program such as a capable model writes.
Which region grew most?: |
  by_year = df.pivot_table(index='Region', columns='Year', values='Revenue', aggfunc='sum')
  answer = (by_year[2024] - by_year[2023]).idxmax()
Which region shrank most?: |
  by_year = df.groupby(['Region', 'Year'])['Revenue'].sum().unstack()
  answer = (by_year[2024] - by_year[2023]).idxmin()
Which region had the biggest drop in revenue?: |
  by_year = df.groupby(['Region', 'Year'])['Revenue'].sum().unstack()
  answer = (by_year[2024] - by_year[2023]).idxmin()
Which region grew most from 2023 to 2024?: |
  ends = df.sort_values('Date').groupby('Region')['Revenue'].agg(['first', 'last'])
  answer = (ends['last'] - ends['first']).idxmax()
Total revenue by region: answer = df.groupby('Region')['Revenue'].sum()
What is the total revenue by region and year?: answer = df.groupby(['Region', 'Year'])['Revenue'].sum().reset_index()
Show the top 3 products by revenue: answer = df.groupby('Product')['Revenue'].sum().nlargest(3)
Top 3 customers: answer = df.groupby('Customer')['Revenue'].sum().nlargest(3).index.tolist()
Who are our customers?: answer = df['Customer'].unique().tolist()
Who bought a desk?: answer = df.loc[df['Product'] == 'Desk', 'Customer'].unique().tolist()
Who returned something?: answer = df.loc[df['Status'] == 'Returned', 'Customer'].tolist()
Which product did Ann Lee buy?: answer = df.loc[df['Customer'] == 'Ann Lee', 'Product'].unique()
What did Bo Chen buy?: answer = df.loc[df['Customer'] == 'Bo Chen', 'Product'].tolist()
Where were lamps sold?: answer = df.loc[df['Product'] == 'Lamp', 'Region'].tolist()
Show me the returned orders: answer = df[df['Status'] == 'Returned']
List the orders over 1000 in revenue: answer = df[df['Revenue'] > 1000]
Give me the details of the largest order: answer = df.loc[df['Revenue'].idxmax()]
Which orders were returned?: answer = df[df['Status'] == 'Returned']
Which order had the highest revenue?: answer = df.loc[df['Revenue'].idxmax()].to_dict()
Summarise the prices: answer = df['Price'].describe()
What is the monthly revenue?: answer = df.groupby(df['Date'].dt.month)['Revenue'].sum()
Compare North and South: answer = df[df['Region'].isin(['North', 'South'])].groupby('Region')['Revenue'].sum()
What is the price range?: answer = (df['Price'].min(), df['Price'].max())
What are the lowest and highest prices?: answer = [df['Price'].min(), df['Price'].max()]
Rank the regions: answer = df.groupby('Region')['Revenue'].sum().sort_values(ascending=False)
Sort the products from cheapest: answer = df.groupby('Product')['Price'].mean().sort_values().index.tolist()
How many orders by status?: answer = df['Status'].value_counts()
How many units did North and South sell?: answer = df[df['Region'].isin(['North', 'South'])].groupby('Region')['Units'].sum()
How many units were sold?: answer = df['Units'].sum()
How many orders have a price?: answer = df['Price'].count()
How many orders were there?: answer = df['Units'].count()
How many desks were sold?: answer = df.loc[df['Product'] == 'Desk', 'Units'].sum()
How many orders in total?: answer = df['Revenue'].count()
How many days lie between the first and last order?: answer = df['Date'].max() - df['Date'].min()
How many units did the best customer buy?: |
  best = df.groupby('Customer')['Revenue'].sum().idxmax()
  answer = df.loc[df['Customer'] == best, 'Units'].sum()
How many units were sold, in words?: answer = f"{df['Units'].sum()} units"
What is the average revenue per region?: answer = df['Revenue'].sum() / df['Region'].nunique()
What is the average price per unit?: answer = df['Revenue'].sum() / df['Units'].sum()
What is the average order value?: answer = df['Revenue'].sum() / len(df)
What is the average total revenue of a customer?: answer = df.groupby('Customer')['Revenue'].sum().mean()
Which customer has above average revenue?: |
  spent = df.groupby('Customer')['Revenue'].sum()
  answer = spent[spent > spent.mean()].index.tolist()
What is the total revenue?: answer = (df['Units'] * df['Price']).sum()
What is the revenue in different regions?: answer = df.groupby('Region')['Revenue'].sum()
What share of revenue came from North?: answer = df.loc[df['Region'] == 'North', 'Revenue'].sum() / df['Revenue'].sum()
What percentage of orders were returned?: answer = 100 * (df['Status'] == 'Returned').mean()
What percent of revenue is from lamps?: answer = 100 * df.loc[df['Product'] == 'Lamp', 'Revenue'].sum() / df['Revenue'].sum()
What was the revenue of North?: answer = df.groupby('Region')['Revenue'].sum()['North']
What was the revenue in 2024?: answer = df.loc[df['Date'].dt.year == 2024, 'Revenue'].sum()
What was the revenue since 2024?: answer = df.loc[df['Date'] >= pd.Timestamp(2024, 1, 1), 'Revenue'].sum()
What was the revenue last year?: answer = df.loc[df['Year'] == 2023, 'Revenue'].sum()
How much did revenue grow in 2024?: answer = df.groupby('Year')['Revenue'].sum().diff().iloc[-1]
How much did revenue change in 2024?: answer = df.loc[df['Year'] == 2024, 'Revenue'].sum() - df.loc[df['Year'] == 2023, 'Revenue'].sum()
How much did revenue rise between the years?: |
  totals = df.groupby('Year')['Revenue'].sum()
  answer = totals.iloc[1] - totals.iloc[0]
Is North the best region?: answer = df.groupby('Region')['Revenue'].sum().idxmax() == 'North'
How much is still unpaid in North?: answer = df.loc[(df['Status'] == 'Open') & (df['Region'] == 'North'), 'Revenue'].sum()
How much has not been paid?: answer = df.loc[df['Status'] == 'Open', 'Revenue'].sum()
How many orders are unpaid in South?: answer = len(df[(df['Region'] == 'South') & (df['Status'] == 'Open')])
How many orders came from Northeast?: answer = len(df[df['Region'] == 'Northeast'])
How many orders have no more than 6 units?: answer = len(df) - len(df[df['Units'] > 6])
How many orders had at least 4 units and a price over 120?: answer = len(df[(df['Units'] >= 4) & (df['Price'] > 120)])
How many orders of 10 units and above?: answer = len(df[df['Units'] >= 10])
How many orders were on or after 2024-01-09?: answer = len(df[df['Date'] >= '2024-01-09'])
Which product is least expensive?: answer = df.loc[df['Price'].idxmin(), 'Product']
Which product is the most affordable?: answer = df.loc[df['Price'].idxmin(), 'Product']
What is the most recent order's product?: answer = df.sort_values('Date')['Product'].iloc[-1]
What is the most common product?: answer = df['Product'].mode()[0]
Which region ordered most on its first day?: |
  firsts = df.sort_values('Date').groupby('Region').first()
  answer = firsts['Units'].idxmax()
Who has been a customer longest?: answer = df.loc[df['Date'].idxmin(), 'Customer']
What is the longest gap between orders?: answer = df['Date'].sort_values().diff().max().days
Which order is closest to the average revenue?: answer = df.loc[(df['Revenue'] - df['Revenue'].mean()).abs().idxmin(), 'Product']
Which year had the most revenue?: answer = df.groupby('Year')['Revenue'].sum().idxmax()
Which month had the most revenue?: answer = df.groupby(df['Date'].dt.month)['Revenue'].sum().idxmax()
Which quarter sold the most units?: answer = int(df.groupby(df['Date'].dt.quarter)['Units'].sum().idxmax())
What price did Di Wolf pay for a shelf?: answer = df.loc[(df['Customer'] == 'Di Wolf') & (df['Product'] == 'Shelf'), 'Price'].item()
What fraction of units went to East?: answer = df.loc[df['Region'] == 'East', 'Units'].sum() / df['Units'].sum()
Which region has the most revenue, and how much?: |
  totals = df.groupby('Region')['Revenue'].sum()
  answer = (totals.idxmax(), totals.max())
Which product sold the most units, and how many?: |
  totals = df.groupby('Product')['Units'].sum()
  answer = {'product': totals.idxmax(), 'units': totals.max()}
Which customer is the runner-up by revenue?: answer = df.groupby('Customer')['Revenue'].sum().sort_values(ascending=False).index[1]
Is price correlated with units?: answer = df[['Price', 'Units']].corr().iloc[0, 1]
What were the last two orders' dates?: answer = df.sort_values('Date')['Date'].tail(2).tolist()
Which customer spent the least?: answer = df.groupby('Customer')['Revenue'].sum().idxmin()
Who placed the first order?: answer = df.sort_values('Date').iloc[0]['Customer']
When was the biggest order placed?: answer = df.loc[df['Revenue'].idxmax(), 'Date']
What's the best selling product?: answer = df.groupby('Product')['Units'].sum().idxmax()
Which products were never returned?: |
  returned = set(df.loc[df['Status'] == 'Returned', 'Product'])
  answer = sorted(set(df['Product']) - returned)
How many customers bought more than one product?: answer = int((df.groupby('Customer')['Product'].nunique() > 1).sum())
What is the median price of a chair?: answer = df.query("Product == 'Chair'")['Price'].median()
How much revenue was lost to returns?: answer = df.loc[df['Status'] == 'Returned', 'Revenue'].sum()
Revenue excluding returned orders: answer = df.loc[df['Status'] != 'Returned', 'Revenue'].sum()
Did South sell more units than North?: |
  units = df.groupby('Region')['Units'].sum()
  answer = bool(units['South'] > units['North'])
What is the year over year growth in revenue?: answer = df.groupby('Year')['Revenue'].sum().pct_change().iloc[-1]
Which region has the highest return rate?: answer = (df['Status'] == 'Returned').groupby(df['Region']).mean().idxmax()
What is the highest average price among regions?: answer = df.groupby('Region')['Price'].mean().max()
Which region has the highest total of units on average per year?: answer = df.groupby(['Region', 'Year'])['Units'].sum().groupby('Region').mean().idxmax()
How many orders were placed in the first quarter of 2024?: answer = len(df[df['Date'].between('2024-01-01', '2024-03-31')])
How many units were sold in the second half of 2024?: answer = df.loc[df['Date'] >= '2024-07-01', 'Units'].sum()
What did the last order cost?: answer = df.sort_values('Date', ascending=False)['Revenue'].iloc[0]
What was sold in the last month?: answer = df.loc[df['Date'] >= df['Date'].max() - pd.Timedelta(days=90), 'Product'].tolist()
Who ordered in the first year?: answer = df.loc[df['Year'] == 2023, 'Customer'].unique().tolist()
Who buys only paid goods?: answer = [c for c, g in df.groupby('Customer') if (g['Status'] == 'Paid').all()]
What is the highest revenue in each year?: answer = df.groupby('Year')['Revenue'].max()
What is the highest price by product?: answer = df.groupby('Product')['Price'].max()
Which product sells best in which region?: answer = df.loc[df.groupby('Region')['Units'].idxmax(), ['Region', 'Product']]
Which customer bought which product?: answer = df[['Customer', 'Product']].drop_duplicates()
Which region and product had the top revenue?: answer = df.loc[df['Revenue'].idxmax(), ['Region', 'Product']]
What are the units and price of the shelf order?: answer = df.loc[df['Product'] == 'Shelf', ['Units', 'Price']]
Which products cost under 100, with their prices?: answer = df.loc[df['Price'] < 100, ['Product', 'Price']]
How many units of desks versus lamps?: answer = df[df['Product'].isin(['Desk', 'Lamp'])].groupby('Product')['Units'].sum().to_dict()
How many rows and columns are there?: answer = df.shape
How many values are missing?: answer = df.isna().sum()
How many orders did Ann place?: answer = int(df['Customer'].str.startswith('Ann').sum())
How much did Cy spend?: answer = df.loc[df['Customer'] == 'Cy Diaz', 'Revenue'].sum()
What is the cheapest price paid for a desk?: answer = df.loc[df['Product'] == 'Desk', 'Price'].min()
What is the highest price paid?: answer = df['Price'].max()
Who paid the most for one order?: answer = df.loc[df['Revenue'].idxmax(), 'Customer']
How much more did South make than West?: |
  totals = df.groupby('Region')['Revenue'].sum()
  answer = totals['South'] - totals['West']
How many orders are above the average price?: answer = int((df['Price'] > df['Price'].mean()).sum())
What is the total revenue of orders above the median price?: answer = df.loc[df['Price'] > df['Price'].median(), 'Revenue'].sum()
What is the average number of orders per customer?: answer = df.groupby('Customer')['Units'].count().mean()
Which customer has the lowest price with the most units?: answer = df.sort_values(['Units', 'Price'], ascending=[False, True])['Customer'].iloc[0]
Which region sold the most units?: answer = df.groupby('Region')['Units'].sum().sort_values().index[-1]
Which product has the fewest orders?: answer = df['Product'].value_counts().index[-1]
What is the revenue of the top region?: answer = df.groupby('Region')['Revenue'].sum().max()
What is the least of the three highest prices?: answer = df['Price'].nlargest(3).iloc[-1]
Which region earned the most revenue in total?: |
  totals = df.groupby('Region', as_index=False)['Revenue'].sum()
  totals = totals.sort_values('Revenue', ascending=False)
  answer = totals.iloc[0, 0]
Which order has the most units? Give its price.: answer = df.loc[df['Units'].idxmax(), 'Price']
What is the revenue of orders with at least 10 units?: answer = df.loc[df['Units'] > 9, 'Revenue'].sum()
How many units would 2024 need to double 2023?: answer = 2 * df.loc[df['Year'] == 2023, 'Units'].sum() - df.loc[df['Year'] == 2024, 'Units'].sum()
Are any orders still open?: answer = 'Open' in df['Status'].values
Which customer has the most orders, sorted descending by price?: answer = df.sort_values('Price', ascending=False)['Customer'].value_counts().idxmax()
