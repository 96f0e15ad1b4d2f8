# Each switch of HATT alone against the default. It decides defaults, so it plays validation scenarios:
# other ones than those that pick each run's checkpoint.
base: {format: 1, world: delivery, minutes: 1, validation: {times: 1, episodes: 16}}
axes:
  switch:
    default: {}
    features raw: {network.features: raw}
    features physics: {network.features: physics}
    task_input full: {network.task_input: full}
    task_attention: {network.task_attention: true}
    no set_context: {network.set_context: false}
    members: {network.members: true}
    transition: {network.transition: true}
    idle always: {network.idle: always}
    special split: {network.special: split}
    special detached: {network.special: detached}
    type embed: {network.type_conditioning: embed}
    type gate: {network.type_conditioning: gate}
    utility_head: {network.utility_head: true}
    recurrent: {network.recurrent: true}
seeds: [0, 1, 2]
evaluate: {split: validation, eval_seed: 1}
baselines: [dispatch]
