format_version: 1
domain: model_training
tools:
  - {name: local_dataset_loading, description: "Loads training examples from a file on disk.", gives: dataset, parameters: [{name: data_path, type: string, description: "Path of the file."}]}
  - {name: catalog_dataset_retrieval, description: "Retrieves a named dataset from the team's data catalog.", gives: dataset, parameters: [{name: dataset_name, type: string, description: "Name in the catalog."}]}
  - {name: class_balance_report, description: "Counts the examples that carry each label.", needs: [dataset], gives: label_counts}
  - {name: random_split, description: "Shuffles the examples into training and test sets.", needs: [dataset], gives: splits, parameters: [{name: test_fraction, type: number, description: "Share held out, from 0 to 1."}]}
  - {name: chronological_split, description: "Trains on earlier examples and holds out the later ones.", needs: [dataset], gives: splits, parameters: [{name: cutoff, type: string, description: "Date at which the test set starts."}]}
  - {name: leakage_detection, description: "Finds test examples that also appear in the training set.", needs: [splits], gives: leakage_report}
  - {name: hyperparameter_sweep, description: "Tries many training settings and reports the best.", needs: [splits], gives: sweep_result, parameters: [{name: trials, type: integer, description: "Number of trials."}]}
  - {name: from_scratch_training, description: "Trains a new model from random weights.", needs: [splits], gives: model, parameters: [{name: epochs, type: integer, description: "Passes over the data."}]}
  - {name: full_fine_tuning, description: "Updates every weight of a pretrained model.", needs: [splits], gives: model, parameters: [{name: base_model, type: string, description: "Pretrained model."}, {name: learning_rate, type: number, description: "Step size."}]}
  - {name: lora_adapter_tuning, description: "Trains small low-rank adapters on a frozen pretrained model.", needs: [splits], gives: model, parameters: [{name: base_model, type: string, description: "Pretrained model."}, {name: rank, type: integer, description: "Adapter rank."}]}
  - {name: checkpoint_restoration, description: "Restores the model saved by an earlier run.", gives: model, parameters: [{name: run_id, type: string, description: "The run's identifier."}]}
  - {name: loss_curve_plot, description: "Plots training and validation loss over time.", needs: [model], gives: loss_plot}
  - {name: holdout_evaluation, description: "Scores a model on the test set.", needs: [model, splits], gives: scores, parameters: [{name: metrics, type: array, description: "Metrics to compute."}]}
  - {name: confusion_matrix, description: "Shows which classes are mistaken for which.", needs: [scores], gives: confusion}
  - {name: model_card_drafting, description: "Writes the documentation of a model and its results.", needs: [model, scores], gives: model_card}
  - {name: onnx_export, description: "Exports a model in ONNX format at full precision.", needs: [model], gives: package}
  - {name: quantized_export, description: "Exports a smaller model with low-precision weights.", needs: [model], gives: package, parameters: [{name: bits, type: integer, description: "Bits per weight."}]}
  - {name: latency_benchmark, description: "Measures how quickly an exported model answers.", needs: [package], gives: latency}
  - {name: registry_publication, description: "Publishes an exported model to the model registry.", needs: [package], gives: registry_entry, side_effect: true, parameters: [{name: release_name, type: string, description: "Name to publish under."}, {name: private, type: boolean, description: "Restrict it to the team."}]}
