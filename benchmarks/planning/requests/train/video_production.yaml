format_version: 1
domain: video_production
tools:
  - {name: ingest_camera_cards, description: "Copies footage from the main camera's cards.", needs: [media_store], gives: footage, parameters: [{name: shoot_day, type: integer, description: "Number of the shooting day."}]}
  - {name: ingest_drone_clips, description: "Copies aerial footage from the drone.", needs: [media_store], gives: footage}
  - {name: ingest_screen_capture, description: "Imports screen recordings.", needs: [media_store], gives: footage}
  - {name: assemble_from_script, description: "Cuts footage together in the order of the script.", needs: [footage, script], gives: rough_cut}
  - {name: assemble_highlights, description: "Cuts the best moments into a short reel.", needs: [footage], gives: rough_cut, parameters: [{name: seconds, type: integer, description: "Length of the reel."}]}
  - {name: grade_with_lut, description: "Applies a stylised colour look.", needs: [rough_cut], gives: graded_picture, parameters: [{name: look, type: string, description: "Name of the look."}]}
  - {name: grade_neutral, description: "Corrects exposure and white balance to natural colour.", needs: [rough_cut], gives: graded_picture}
  - {name: remove_noise, description: "Removes hiss, hum and wind from the sound.", needs: [rough_cut], gives: clean_audio}
  - {name: remove_echo, description: "Removes room reverberation from the sound.", needs: [rough_cut], gives: clean_audio}
  - {name: mix_stereo, description: "Mixes the sound to two channels.", needs: [clean_audio], gives: mix, parameters: [{name: lufs, type: number, description: "Target loudness."}]}
  - {name: mix_surround, description: "Mixes the sound to 5.1 channels.", needs: [clean_audio], gives: mix}
  - {name: transcribe_speech, description: "Writes down the dialogue with timings.", needs: [clean_audio], gives: transcript, parameters: [{name: name_speakers, type: boolean, description: "Whether speakers are identified."}]}
  - {name: make_captions, description: "Makes same-language captions with sound cues for deaf viewers.", needs: [transcript], gives: subtitles}
  - {name: make_translated_subtitles, description: "Makes subtitles in other languages.", needs: [transcript], gives: subtitles, parameters: [{name: languages, type: array, description: "Languages wanted."}]}
  - {name: render_widescreen, description: "Renders a 16:9 master.", needs: [graded_picture, mix], gives: master, parameters: [{name: fps, type: number, description: "Frames a second."}]}
  - {name: render_vertical, description: "Renders a 9:16 master for phones.", needs: [graded_picture, mix], gives: master, parameters: [{name: fps, type: number, description: "Frames a second."}]}
  - {name: pick_thumbnail, description: "Chooses a still as the cover image.", needs: [graded_picture], gives: thumbnail, parameters: [{name: overlay_text, type: string, description: "Words on the image."}]}
  - {name: publish_to_channel, description: "Publishes the master on the public video channel.", needs: [master, thumbnail], gives: release_receipt, side_effect: true, parameters: [{name: title, type: string, description: "Public title."}]}
  - {name: share_review_link, description: "Sends the client a private link to the master.", needs: [master], gives: release_receipt, side_effect: true, parameters: [{name: watermark, type: boolean, description: "Whether a watermark is shown."}]}
  - {name: check_flashing, description: "Tests the master for flashes that can trigger seizures.", needs: [master], gives: qc_report}
  - {name: check_lip_sync, description: "Tests the master for drift between sound and picture.", needs: [master], gives: qc_report}
  - {name: archive_to_tape, description: "Writes the master to LTO tape.", needs: [master], gives: tape_receipt, side_effect: true}
