format_version: 1
domain: call_centre
tools:
  - {name: queue_lookup, description: "Finds a call queue by its name.", gives: queue, parameters: [{name: queue_name, type: string, description: "Name of the queue."}]}
  - {name: busiest_queue_selection, description: "Selects the queue with the most callers waiting at this moment.", gives: queue}
  - {name: agent_lookup, description: "Finds a call centre agent by name.", gives: agent, parameters: [{name: agent_name, type: string, description: "Name of the agent."}]}
  - {name: idle_agent_selection, description: "Selects the agents who are signed in but not on a call.", gives: agent}
  - {name: call_reference_lookup, description: "Retrieves a single call by its reference.", gives: calls, parameters: [{name: reference, type: string, description: "Call reference."}]}
  - {name: agent_call_sampling, description: "Draws a random sample of the calls that an agent has handled.", needs: [agent], gives: calls, parameters: [{name: sample_size, type: integer, description: "Number of calls to draw."}]}
  - {name: abandoned_call_selection, description: "Selects the calls in a queue where the caller hung up before being answered.", needs: [queue], gives: calls}
  - {name: long_call_selection, description: "Selects the calls that lasted longer than a given time.", gives: calls, parameters: [{name: minutes, type: integer, description: "Shortest length in minutes."}]}
  - {name: recording_retrieval, description: "Retrieves the audio recordings of calls.", needs: [calls], gives: recording}
  - {name: speech_transcription, description: "Turns a call recording into written text.", needs: [recording], gives: transcript, parameters: [{name: mask_card_numbers, type: boolean, description: "Hide payment card numbers."}]}
  - {name: sentiment_analysis, description: "Measures how pleased or upset the caller was from a transcript.", needs: [transcript], gives: sentiment}
  - {name: phrase_spotting, description: "Finds where given phrases were spoken in a transcript.", needs: [transcript], gives: phrase_hits, parameters: [{name: phrases, type: array, description: "Phrases to find."}]}
  - {name: script_compliance_scoring, description: "Scores a transcript on whether the agent read the required statements.", needs: [transcript], gives: scorecard}
  - {name: courtesy_scoring, description: "Scores a transcript on the agent's politeness and empathy.", needs: [transcript], gives: scorecard}
  - {name: call_volume_forecast, description: "Predicts how many calls a queue will receive.", needs: [queue], gives: forecast, parameters: [{name: weeks, type: integer, description: "Weeks ahead."}]}
  - {name: staffing_calculation, description: "Calculates how many agents are needed to meet a service level under a forecast.", needs: [forecast], gives: staffing, parameters: [{name: target_percent, type: number, description: "Percentage of calls to answer on time."}]}
  - {name: queue_reassignment, description: "Moves an agent onto a queue.", needs: [agent, queue], gives: reassignment, side_effect: true}
  - {name: callback_scheduling, description: "Schedules a return call to the people who made the calls.", needs: [calls], gives: follow_up, side_effect: true, parameters: [{name: time, type: string, description: "When to call."}]}
  - {name: text_message_follow_up, description: "Sends a text message to the people who made the calls.", needs: [calls], gives: follow_up, side_effect: true, parameters: [{name: message, type: string, description: "Text to send."}]}
  - {name: hold_announcement_update, description: "Changes what callers hear while they wait in a queue.", needs: [queue], gives: announcement, side_effect: true, parameters: [{name: wording, type: string, description: "Words to be spoken."}]}
  - {name: coaching_session_booking, description: "Books a coaching session for the agent concerned by a scorecard.", needs: [scorecard], gives: coaching, side_effect: true, parameters: [{name: coach, type: string, description: "Name of the coach."}]}
