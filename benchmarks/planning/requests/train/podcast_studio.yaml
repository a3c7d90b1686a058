format_version: 1
domain: podcast_studio
tools:
  - {name: import_audio_file, description: "Load audio from a local path.", gives: recording, parameters: [{name: path, type: string, description: "File path."}]}
  - {name: get_session_by_name, description: "Fetch a studio session's recording.", gives: recording, parameters: [{name: session, type: string, description: "Session name."}]}
  - {name: get_latest_remote_call, description: "Recording of the most recent remote interview.", gives: recording}
  - {name: remove_noise, description: "Remove hum, hiss and background noise.", needs: [recording], gives: clean_audio}
  - {name: remove_fillers, description: "Cut filler words.", needs: [recording], gives: clean_audio, parameters: [{name: words, type: array, description: "Words to cut."}]}
  - {name: trim_silences, description: "Shorten long pauses.", needs: [recording], gives: clean_audio, parameters: [{name: max_pause_s, type: number, description: "Longest pause kept, seconds."}]}
  - {name: master_audio, description: "Level and loudness-normalize the final mix.", needs: [clean_audio], gives: master, parameters: [{name: lufs, type: number, description: "Target loudness."}, {name: mono, type: boolean, description: "Mix down to mono."}]}
  - {name: transcribe_auto, description: "Fast machine transcript.", needs: [recording], gives: transcript}
  - {name: order_human_transcript, description: "Paid transcript by a professional typist.", needs: [recording], gives: transcript, side_effect: true}
  - {name: detect_chapters, description: "Timestamped chapter markers.", needs: [transcript], gives: chapters}
  - {name: write_show_notes, description: "Episode summary from a transcript.", needs: [transcript], gives: show_notes, parameters: [{name: max_words, type: integer, description: "Word limit."}]}
  - {name: make_audiogram, description: "Short captioned video clip for social media.", needs: [master, transcript], gives: clip, parameters: [{name: seconds, type: integer, description: "Clip length."}]}
  - {name: create_episode, description: "Create a draft episode.", needs: [master], gives: episode, side_effect: true, parameters: [{name: title, type: string, description: "Episode title."}, {name: explicit, type: boolean, description: "Explicit content flag."}]}
  - {name: get_episode_by_number, description: "Fetch an existing episode.", gives: episode, parameters: [{name: number, type: integer, description: "Episode number."}]}
  - {name: insert_sponsor_ad, description: "Add a sponsor's spot to an episode.", needs: [episode], gives: ad_placement, side_effect: true, parameters: [{name: sponsor, type: string, description: "Sponsor name."}]}
  - {name: publish_now, description: "Push an episode to the feed immediately.", needs: [episode], gives: publication, side_effect: true}
  - {name: schedule_publish, description: "Release an episode at a later date.", needs: [episode], gives: publication, side_effect: true, parameters: [{name: date, type: string, description: "Release date."}]}
  - {name: email_subscribers, description: "Announce a release to the mailing list.", needs: [publication], gives: announcement, side_effect: true}
  - {name: get_download_counts, description: "Downloads of an episode.", needs: [episode], gives: stats}
  - {name: get_retention_curve, description: "Listener drop-off through an episode.", needs: [episode], gives: stats}
