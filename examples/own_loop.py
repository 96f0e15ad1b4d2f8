"""A loop of your own, with Muster's world and network: the policy copies the rule of the nearest legal target."""

import numpy as np
import torch

import muster


def main(output="copycat.safetensors", turns=300):
    policy = muster.make_policy("delivery")
    world = muster.make_world("delivery", batch=64, needs=policy.needs)
    optimiser, column = torch.optim.Adam(policy.actor.parameters(), 0.01), world.columns.tasks.index
    turn = world.reset(restart=True)
    for _ in range(turns):
        seen = turn.observation
        cost = seen.tasks[..., column("travel")] + 10 * seen.tasks[..., column("is_hold")]
        rows = np.where(seen.legal, cost, np.inf).argmin(1)
        recall = policy.recall(None, len(rows), policy.actor.memory_width)
        loss = -policy.evaluate_actions(policy.tensors(seen), torch.tensor(1 + rows), recall).log_probs.mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        turn = world.step(rows)
    muster.save_policy(policy, output, force=True)
    evaluation = muster.evaluate([policy, output, "random"], world="delivery", eval_episodes=16)
    for result in evaluation.results:
        print(f"{result.method}: {result.mean('sent_percentage'):.0f}% of the goods")
    return evaluation


if __name__ == "__main__":
    main()
