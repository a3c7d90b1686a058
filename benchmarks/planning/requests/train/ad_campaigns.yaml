format_version: 1
domain: ad_campaigns
tools:
  - {name: lookalike_audience, description: "Builds an audience of people who resemble existing buyers.", needs: [ad_account], gives: audience, parameters: [{name: countries, type: array, description: "Countries covered."}]}
  - {name: retargeting_audience, description: "Builds an audience of recent website visitors.", needs: [ad_account], gives: audience, parameters: [{name: window_days, type: integer, description: "Days since the visit."}]}
  - {name: interest_audience, description: "Builds an audience from hobbies and interests.", needs: [ad_account], gives: audience, parameters: [{name: interests, type: array, description: "Interests to target."}]}
  - {name: playful_copy, description: "Writes humorous ad text.", needs: [campaign_brief, audience], gives: ad_copy, parameters: [{name: variants, type: integer, description: "Number of versions."}]}
  - {name: factual_copy, description: "Writes sober ad text about features and price.", needs: [campaign_brief, audience], gives: ad_copy, parameters: [{name: variants, type: integer, description: "Number of versions."}]}
  - {name: static_banner, description: "Designs single-image ads.", needs: [ad_copy], gives: creatives, parameters: [{name: show_logo, type: boolean, description: "Whether the logo appears."}]}
  - {name: carousel_ad, description: "Designs ads with several cards to swipe through.", needs: [ad_copy], gives: creatives, parameters: [{name: cards, type: integer, description: "Number of cards."}]}
  - {name: brand_review, description: "Checks ads against the brand's style guide.", needs: [creatives], gives: cleared_creatives}
  - {name: policy_review, description: "Checks ads against the platforms' advertising rules.", needs: [creatives], gives: cleared_creatives}
  - {name: reach_estimate, description: "Estimates how many people an audience holds.", needs: [audience], gives: reach}
  - {name: click_bidding, description: "Plans bids that pay for each click.", needs: [reach], gives: bid_plan, parameters: [{name: daily_budget, type: number, description: "Spend each day."}]}
  - {name: impression_bidding, description: "Plans bids that pay for each thousand views.", needs: [reach], gives: bid_plan, parameters: [{name: daily_budget, type: number, description: "Spend each day."}]}
  - {name: social_launch, description: "Starts the campaign in social media feeds.", needs: [cleared_creatives, bid_plan], gives: launch_receipt, side_effect: true, parameters: [{name: start_date, type: string, description: "First day."}]}
  - {name: display_launch, description: "Starts the campaign on news sites and blogs.", needs: [cleared_creatives, bid_plan], gives: launch_receipt, side_effect: true, parameters: [{name: start_date, type: string, description: "First day."}]}
  - {name: performance_pull, description: "Downloads spend, clicks and sales for running ads.", needs: [ad_account], gives: performance, parameters: [{name: campaign, type: string, description: "Campaign name."}]}
  - {name: first_touch_attribution, description: "Credits each sale to the first ad seen.", needs: [performance], gives: attribution}
  - {name: last_touch_attribution, description: "Credits each sale to the final ad clicked.", needs: [performance], gives: attribution}
  - {name: even_attribution, description: "Shares each sale equally among all ads seen.", needs: [performance], gives: attribution}
  - {name: return_ranking, description: "Ranks ads by revenue for the money spent.", needs: [attribution], gives: ad_ranking}
  - {name: pause_losers, description: "Pauses the ads with a poor return.", needs: [ad_ranking], gives: change_receipt, side_effect: true, parameters: [{name: min_return, type: number, description: "Lowest return kept."}]}
  - {name: boost_winners, description: "Raises the budget of the best ads.", needs: [ad_ranking], gives: change_receipt, side_effect: true, parameters: [{name: raise_percent, type: integer, description: "Size of the rise."}]}
  - {name: client_deck, description: "Makes slides of the results for the client.", needs: [ad_ranking], gives: deck}
