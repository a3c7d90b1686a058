format_version: 1
domain: game_server
tools:
  - {name: lookup-player, description: "Get a player by gamertag.", gives: player, parameters: [{name: tag, type: string, description: "Gamertag."}]}
  - {name: who-is-online, description: "Players connected now.", gives: player}
  - {name: anticheat-flags, description: "Players flagged by the anti-cheat.", gives: player}
  - {name: leaderboard, description: "Highest-ranked players.", gives: player, parameters: [{name: top, type: integer, description: "Places."}]}
  - {name: player-inventory, description: "What a player carries.", needs: [player], gives: inventory}
  - {name: player-chat-log, description: "A player's recent chat.", needs: [player], gives: chat_log, parameters: [{name: lines, type: integer, description: "Lines."}]}
  - {name: player-playtime, description: "Hours played and last login.", needs: [player], gives: playtime}
  - {name: player-guild, description: "The guild a player is in.", needs: [player], gives: guild}
  - {name: guild-bank, description: "Gold and goods in a guild's vault.", needs: [guild], gives: guild_bank}
  - {name: kick-player, description: "Disconnect a player. They may rejoin.", needs: [player], gives: sanction, side_effect: true}
  - {name: ban-player, description: "Bar a player from joining.", needs: [player], gives: sanction, side_effect: true, parameters: [{name: days, type: integer, description: "Length."}, {name: reason, type: string, description: "Reason."}]}
  - {name: mute-player, description: "Block a player from chatting.", needs: [player], gives: sanction, side_effect: true, parameters: [{name: minutes, type: integer, description: "Length."}]}
  - {name: find-item, description: "Search item definitions and stats.", gives: item, parameters: [{name: item_name, type: string, description: "Item."}]}
  - {name: give-item, description: "Put an item in a player's inventory.", needs: [player, item], gives: gift, side_effect: true, parameters: [{name: amount, type: integer, description: "Count."}]}
  - {name: find-world, description: "Get a world by name.", gives: world, parameters: [{name: world_name, type: string, description: "World."}]}
  - {name: world-performance, description: "Tick rate, latency and memory of a world.", needs: [world], gives: performance}
  - {name: world-mods, description: "Mods loaded in a world.", needs: [world], gives: mod}
  - {name: update-mods, description: "Upgrade mods to their latest versions.", needs: [mod], gives: mod_update, side_effect: true}
  - {name: save-world, description: "Write a backup of a world.", needs: [world], gives: save, side_effect: true}
  - {name: restart-world, description: "Restart a world after a countdown.", needs: [world], gives: restart, side_effect: true, parameters: [{name: countdown_seconds, type: integer, description: "Delay."}]}
  - {name: teleport-player, description: "Send a player to a world's spawn point.", needs: [player, world], gives: teleport, side_effect: true}
  - {name: broadcast, description: "Show a message to everyone on the server.", gives: broadcast_receipt, side_effect: true, parameters: [{name: text, type: string, description: "Message."}]}
