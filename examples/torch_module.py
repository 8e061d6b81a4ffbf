"""The weights of a PyTorch module, evolved with no gradients. One call evaluates the whole population."""

import torch

import cardumen

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"

torch.manual_seed(0)
module = torch.nn.Sequential(torch.nn.Linear(2, 16), torch.nn.Tanh(), torch.nn.Linear(16, 1)).to(DEVICE)
points = torch.rand(256, 2, device=DEVICE) * 2 - 1
is_inside = points.norm(dim=1) < 0.8  # about half, so that no constant guess is good


def share_wrong(weights: torch.Tensor) -> torch.Tensor:
    """A count, which has no gradient to follow."""
    shapes = {name: each.shape for name, each in module.named_parameters()}
    pieces = weights.split([shape.numel() for shape in shapes.values()])
    named = {name: piece.view(shape) for (name, shape), piece in zip(shapes.items(), pieces, strict=True)}
    return ((torch.func.functional_call(module, named, points)[:, 0] > 0) != is_inside).float().mean()


if __name__ == "__main__":
    start = torch.nn.utils.parameters_to_vector(module.parameters()).detach().cpu().numpy()
    result = cardumen.minimize(
        torch.vmap(share_wrong),
        x0=start,
        sigma=0.5,
        algorithm="snes",
        population=128,
        generations=300,
        vectorized="torch",
        precision="single",
        device=DEVICE,
        seed=1,
    )
    torch.nn.utils.vector_to_parameters(torch.tensor(result.x, dtype=torch.float32, device=DEVICE), module.parameters())
    print(result)
