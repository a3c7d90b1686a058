format_version: 1
domain: sports_league
tools:
  - {name: find_team, description: "Find a team in the league by name.", gives: team, parameters: [{name: team_name, type: string, description: "Team name."}]}
  - {name: get_match_winner, description: "Return the team that won a match.", needs: [match], gives: team}
  - {name: get_division_leader, description: "Return the team in first place in a table.", needs: [standings], gives: team}
  - {name: get_standings, description: "Return the league table of a division.", gives: standings, parameters: [{name: division, type: string, description: "Division name."}]}
  - {name: matches_on_date, description: "List the matches on a date, with scores if played.", gives: match, parameters: [{name: date, type: string, description: "Date."}]}
  - {name: matches_awaiting_result, description: "List played matches whose score has not been entered.", gives: match}
  - {name: get_coach, description: "Return a team's head coach and contact details.", needs: [team], gives: coach}
  - {name: get_roster, description: "List all the players in a team.", needs: [team], gives: player}
  - {name: find_player, description: "Find a registered player by name.", gives: player, parameters: [{name: player_name, type: string, description: "Player name."}]}
  - {name: get_player_stats, description: "Goals, assists and appearances of players.", needs: [player], gives: player_stats, parameters: [{name: season, type: integer, description: "Year."}]}
  - {name: get_disciplinary_record, description: "Cards and bans that players have received.", needs: [player], gives: discipline}
  - {name: get_team_fixtures, description: "List a team's upcoming games.", needs: [team], gives: fixture_list}
  - {name: get_venue, description: "Return the ground at which a match is played.", needs: [match], gives: venue}
  - {name: get_venue_facilities, description: "Parking, changing rooms and floodlights at a ground.", needs: [venue], gives: facilities}
  - {name: get_match_report, description: "Return the written account of a match.", needs: [match], gives: match_report}
  - {name: find_referee, description: "Find a match official by name.", gives: referee, parameters: [{name: referee_name, type: string, description: "Name."}]}
  - {name: appoint_referee, description: "Put a referee in charge of a match.", needs: [match, referee], gives: appointment, side_effect: true}
  - {name: record_score, description: "Enter the final score of a match.", needs: [match], gives: score_entry, side_effect: true, parameters: [{name: home, type: integer, description: "Home goals."}, {name: away, type: integer, description: "Away goals."}]}
  - {name: postpone_match, description: "Move a match to a later date.", needs: [match], gives: postponement, side_effect: true, parameters: [{name: new_date, type: string, description: "New date."}]}
  - {name: register_player, description: "Add a new player to a team.", needs: [team], gives: registration, side_effect: true, parameters: [{name: full_name, type: string, description: "Name."}, {name: shirt, type: integer, description: "Shirt number."}]}
  - {name: suspend_player, description: "Ban a player for a number of games.", needs: [player], gives: suspension, side_effect: true, parameters: [{name: games, type: integer, description: "Games."}]}
  - {name: email_coach, description: "Send a message to a coach.", needs: [coach], gives: sent_email, side_effect: true, parameters: [{name: message, type: string, description: "Text."}]}
