# For each metric that the detectors read, its other names, the most trusted first.
rollout/reward:
  - rollout/ep_rew_mean
  - critic/score/mean
  - critic/rewards/mean
  - reward
  - reward_mean
  - objective/scores
rollout/success:
  - rollout/success_rate
rollout/exploration_rate: []
train/policy_loss:
  - train/policy_gradient_loss
  - train/actor_loss
  - actor/pg_loss
  - loss/policy_avg
  - policy_loss
  - loss
train/value_loss:
  - train/critic_loss
  - critic/vf_loss
  - loss/value_avg
  - value_loss
train/kl:
  - train/approx_kl
  - train/kl_divergence_loss
  - actor/ppo_kl
  - policy/approxkl_avg
  - approx_kl
  - kl_divergence
train/kl_reference:
  - actor/kl_loss
  - objective/kl
  - kl
train/entropy:
  - actor/entropy
  - actor/entropy_loss
  - policy/entropy_avg
  - entropy
train/grad_norm:
  - actor/grad_norm
  - grad_norm
train/tied_groups:
  - frac_reward_zero_std
