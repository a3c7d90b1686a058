format_version: 1
domain: personal_budget
tools:
  - {name: get_account, description: "Get a bank account by nickname.", gives: account, parameters: [{name: account_name, type: string, description: "Account nickname."}]}
  - {name: list_credit_cards, description: "List credit card accounts.", gives: account}
  - {name: get_balance, description: "Current balance of an account.", needs: [account], gives: balance}
  - {name: forecast_balance, description: "Projected balance of an account.", needs: [account], gives: balance, parameters: [{name: days, type: integer, description: "Days ahead."}]}
  - {name: list_transactions, description: "Recent transactions on an account.", needs: [account], gives: transaction, parameters: [{name: since, type: string, description: "Start date."}]}
  - {name: search_by_payee, description: "Find transactions by payee.", gives: transaction, parameters: [{name: payee, type: string, description: "Shop or person paid."}]}
  - {name: list_uncategorized, description: "Transactions with no category.", gives: transaction}
  - {name: import_statement, description: "Import transactions from a statement file.", gives: transaction, side_effect: true, parameters: [{name: path, type: string, description: "CSV or OFX path."}]}
  - {name: get_category, description: "Get a budget category by name.", gives: category, parameters: [{name: category_name, type: string, description: "Category name."}]}
  - {name: list_overspent, description: "Categories over their monthly limit.", gives: category}
  - {name: set_limit, description: "Set a category's monthly limit.", needs: [category], gives: limit_change, side_effect: true, parameters: [{name: amount, type: number, description: "Monthly limit."}, {name: rollover, type: boolean, description: "Carry unspent money forward."}]}
  - {name: categorize, description: "Put transactions in a category.", needs: [transaction, category], gives: categorization, side_effect: true}
  - {name: add_tags, description: "Tag transactions.", needs: [transaction], gives: tagging, side_effect: true, parameters: [{name: tags, type: array, description: "Tags to add."}]}
  - {name: detect_subscriptions, description: "Find recurring charges among transactions.", needs: [transaction], gives: subscriptions}
  - {name: sum_spending, description: "Total up transactions.", needs: [transaction], gives: report}
  - {name: monthly_trend, description: "Month-by-month breakdown of transactions.", needs: [transaction], gives: report}
  - {name: export_report, description: "Save a report as a spreadsheet.", needs: [report], gives: export, side_effect: true}
  - {name: get_goal, description: "Get a savings goal and its progress.", gives: goal, parameters: [{name: goal_name, type: string, description: "Goal name."}]}
  - {name: create_goal, description: "Create a savings goal.", gives: goal, side_effect: true, parameters: [{name: goal_name, type: string, description: "Goal name."}, {name: target, type: number, description: "Amount to reach."}]}
  - {name: fund_goal, description: "Move money from an account to a goal.", needs: [account, goal], gives: contribution, side_effect: true, parameters: [{name: amount, type: number, description: "Amount to move."}]}
