# Learned gates against tuned triggers, under blackouts. All cells go on from the shipped policy for as long.
base:
  world: delivery
  init_from: pretrained-radio
  env: {limit: 1500, radio: {blackout_share: 0.5, byte_price: 1}}
  mappo:
    learning_rate: 0.002
    send_gate_learning_rate: 0.25
    entropy: 0.01
    gae_lambda: 0.99
    turns: 16
    minibatches: 4
    thinning: 0.3
    stagger: true
  decisions: 1500000
  validation: {times: 1, episodes: 64}
axes:
  talk:
    triggers: {talk: {send_on_change: true, send_on_contact: true}}
    send gate: {talk: {learned: true}}
    both gates: {talk: {learned: true, reconsider_on_contact: false}, reconfiguration: learned}
seeds: [0, 1, 2]
evaluate: {eval_episodes: 128, episode_limit: 3000}
