format_version: 1
domain: cloud_servers
tools:
  - {name: instances-search, description: "Find instances by hostname.", gives: instance, parameters: [{name: hostname, type: string, description: "Hostname or part of one."}]}
  - {name: instances-by-tag, description: "Instances carrying a tag.", gives: instance, parameters: [{name: tag, type: string, description: "Tag."}]}
  - {name: instances-unhealthy, description: "Instances failing health checks.", gives: instance}
  - {name: instance-metrics, description: "CPU, memory and network graphs.", needs: [instance], gives: metrics, parameters: [{name: minutes, type: integer, description: "Window."}]}
  - {name: instance-console-log, description: "Tail serial console output.", needs: [instance], gives: console_log, parameters: [{name: lines, type: integer, description: "Lines to return."}]}
  - {name: instance-reboot, description: "Restart an instance.", needs: [instance], gives: power_action, side_effect: true}
  - {name: instance-stop, description: "Power an instance off.", needs: [instance], gives: power_action, side_effect: true}
  - {name: instance-resize, description: "Move an instance to another size.", needs: [instance], gives: resize_job, side_effect: true, parameters: [{name: size, type: string, description: "Size slug."}]}
  - {name: instance-project, description: "Project that an instance belongs to.", needs: [instance], gives: project}
  - {name: project-owner, description: "Contact responsible for a project.", needs: [project], gives: owner}
  - {name: project-spend, description: "Month-to-date cost of a project.", needs: [project], gives: spend}
  - {name: volumes-attached, description: "Block volumes on an instance.", needs: [instance], gives: volume}
  - {name: volume-grow, description: "Enlarge a volume.", needs: [volume], gives: volume_change, side_effect: true, parameters: [{name: gigabytes, type: integer, description: "New capacity."}]}
  - {name: snapshot-create, description: "Take a snapshot of a volume.", needs: [volume], gives: new_snapshot, side_effect: true, parameters: [{name: label, type: string, description: "Snapshot label."}]}
  - {name: snapshots-list, description: "Existing snapshots of a volume.", needs: [volume], gives: snapshot}
  - {name: snapshot-delete, description: "Remove snapshots.", needs: [snapshot], gives: snapshot_removal, side_effect: true}
  - {name: firewall-get, description: "Firewall and rules protecting an instance.", needs: [instance], gives: firewall}
  - {name: firewall-allow-port, description: "Add an inbound allow rule.", needs: [firewall], gives: firewall_rule, side_effect: true, parameters: [{name: port, type: integer, description: "TCP port."}]}
  - {name: images-search, description: "Find OS images.", gives: image, parameters: [{name: distro, type: string, description: "Distribution."}]}
  - {name: instance-launch, description: "Create an instance from an image.", needs: [image], gives: new_instance, side_effect: true, parameters: [{name: new_name, type: string, description: "Name for it."}, {name: region, type: string, description: "Region."}]}
  - {name: regions-list, description: "Available data centre regions.", gives: region_list}
  - {name: ssh-keys-list, description: "Public keys on the account.", gives: ssh_key}
