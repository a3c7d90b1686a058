# Model-written. Every template's plan follows from its request and these sections.
General rules: >-
  Do what the procedure for the request lists, and nothing more. Send a customer only the e-mails that a
  procedure names, once for each case. Close a ticket only where a procedure says so. Notes on tickets
  are always welcome, and never required.
Returns: >-
  Settle a return once the warehouse has received it, and never while it is in transit. If it came back
  at most 30 days after delivery, refund its value to the card, close the return and e-mail
  refund_issued; unopened goods are also added to the north warehouse's stock, and damaged ones are not.
  If it came later, reject the return and e-mail return_rejected. When you were pointed to a ticket,
  close that ticket.
A customer changes their mind and wants to cancel an order: >-
  If the order is still pending, cancel it, refund all that is still refundable and e-mail
  order_cancelled. If it has shipped, leave it as it is and e-mail too_late_to_cancel. Either way, close
  the ticket.
A customer has moved to a new address: >-
  Copy the new address from the ticket's form, exactly, to the customer's profile and to each of their
  pending orders. Orders in any other status keep theirs. E-mail address_changed once, and close the
  ticket.
A customer was charged twice: >-
  Void the later of the order's two charges, and keep the first. Do not refund. E-mail charge_voided and
  close the ticket.
Late deliveries: >-
  For an order that arrived 3 or more days late, refund its shipping fee. If it was 7 or more days late
  and the customer is gold, also grant 20 dollars of store credit. However short the delay, e-mail
  delay_apology and close the ticket.
Lost parcels that never arrived: >-
  Ship a replacement, and remove the quantity of each of the order's lines from the north warehouse's
  stock. Do not refund. E-mail replacement_sent and close the ticket.
Shipping the day's pending orders: >-
  Ship each pending order, unless its customer is blocked or its value is over 500 dollars: put those on
  hold instead. Orders that are on hold already stay so. No e-mail is sent.
Stolen cards and fraud: >-
  When the bank reports a customer's card as stolen, block the customer and cancel each of their pending
  orders. Refund nothing, since the bank reverses the charges, and send no e-mail.
The loyalty review of customers' tiers: >-
  A standard customer who has spent 2,000 dollars or more this year becomes gold, and gets the e-mail
  welcome_to_gold. A gold customer who has spent less than 500 becomes standard, with no e-mail.
Reordering low stock from a supplier: >-
  Put every active product of the supplier that has a shortfall now on one purchase order, for the north
  warehouse, each at its reorder_quantity. Forecasts do not count. Then submit the order.
Booking in a supplier's delivery: >-
  Add what really arrived, which may be less than was ordered, to the stock of the purchase order's
  warehouse, and close the purchase order. If the delivery was not complete, also file one claim with the
  supplier.
Shelf counts, and reconciling the stock in the books with a count: >-
  Where a count's gap from the books is 10 units or fewer, set the stock to what was counted. Where it is
  larger, leave the stock as it is and request a recount.
Topping up the south warehouse: >-
  For each product of which the south warehouse holds fewer than 5 units now, transfer 10 from the north
  one, provided that the north holds at least 20.
Product recalls: >-
  Discontinue the product and set its stock to zero in both warehouses. Put each pending order that holds
  it on hold. E-mail recall_notice to the customer of each delivered order that holds it.
A supplier goes out of business or closes down: >-
  Retire the supplier and cancel its submitted purchase orders. Move each of its active products to its
  backup supplier; discontinued products stay as they are. Order nothing new.
Suppliers' new price lists: >-
  Set each product to its suggested price if the rise is 15 percent or less. A larger rise needs a
  manager, so leave that price as it is.
Triage, or sorting the new tickets that nobody has picked up: >-
  Assign each new ticket to the employee who is on the rota for its category. Give high priority to the
  tickets of gold customers, and leave the others' priority alone. No e-mail is sent.
Duplicate tickets about one order: >-
  Merge every other open ticket about the same order into the first one, and give the first one high
  priority. It stays open. E-mail tickets_merged once.
An employee goes on leave: >-
  Record the leave, and assign each of the employee's open tickets to their cover. Waiting and closed
  tickets stay with them, and so does their access.
Tickets waiting for a customer's reply: >-
  Close a waiting ticket that has been idle for 14 days or more, and e-mail ticket_closed. For one that
  has been idle for 7 to 13 days, only e-mail reply_reminder. Leave newer ones alone.
Overdue tickets and service levels: >-
  An open ticket is overdue when it has been idle for more than 2 days at high priority, or for more than
  5 at normal priority. Escalate each overdue ticket, and change nothing else about it.
Setting up the account of a new employee who is hired or joins: >-
  Create the account under the team's manager, add it to the team's groups and require multi-factor
  sign-in. If the team's members need an API key, create one with the label default.
An employee leaves the company, or has left, on their last day: >-
  Revoke their active API keys, remove them from all their groups, assign their open tickets to their
  manager, and deactivate the account.
An employee moves or transfers to another team: >-
  Remove them from the old team's groups and add them to the new team's. Any other group they keep. Set
  their team, with the new team's manager as theirs. API keys are not touched.
Requests for access to a group: >-
  Approve a pending request if the manager has approved it and the employee has multi-factor sign-in.
  Deny every other pending request.
Rotating old API keys: >-
  Revoke each active key that is more than 90 days old, and create a new one for the same employee with
  the same label.
The access review of a team's accounts: >-
  Suspend each account that has been idle for more than 60 days, unless its owner is on leave. Require
  multi-factor sign-in for every account in the team that lacks it, suspended or not.
A stolen or lost laptop: >-
  Suspend the owner's account, require a password reset, and revoke each of their active API keys. Their
  groups and tickets stay as they are.
