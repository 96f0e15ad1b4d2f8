# The off-policy trainer against MAPPO, both from fresh weights, under blackouts.
base:
  world: delivery
  env: {limit: 1500, radio: {blackout_share: 0.5}}
  talk: {reconsider_on_contact: true}
  decisions: 1500000
  validation: {times: 1, episodes: 64}
axes:
  trainer: [mappo, qmix]
seeds: [0, 1, 2]
evaluate: {eval_episodes: 128, episode_limit: 3000}
