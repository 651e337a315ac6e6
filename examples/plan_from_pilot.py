"""How many labelled rows would it take to see a gain of 0.005? Writes power.png."""

import compare_auc as ca

pilot = {"y_true": "late", "scores": ["logistic", "boosted"], "data": ca.load_demo()}

print(*ca.plan_sentences(ca.plan(**pilot, delta=0.005)), sep="\n")
print("\nIf you can choose which rows to label:")
print(ca.table(ca.plan(**pilot, delta=0.005, prevalence=[0.067, 0.2, 0.5])))

grid = ca.plan(**pilot, delta=[0.005, 0.01], n=range(5000, 150_000, 5000))
ca.plot_power(grid).figure.savefig("power.png")
