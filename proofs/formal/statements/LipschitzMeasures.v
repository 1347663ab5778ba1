(** Lemma 2 and Theorem 3 of Furuya, Murari & Schönlieb, for every probability measure.

    Lipschitz.v has the layers, the networks and the bounds on the steps. There a context is a
    list of tokens. Here it is any probability measure on a bounded set, and so on a compact one.

    How the slides are read:
    - A measure is given by its integrals of Lipschitz functions. Every Borel probability measure
      on Omega meets the three conditions below. If Omega is compact, then by Riesz's theorem
      nothing else does.
    - The slides do not define W_1. Here it is Kantorovich's dual formula.
    - An affine lift comes first and an affine readout last, as in Lipschitz.v. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model Lipschitz.
Import ListNotations.
Open Scope R_scope.

(** * Probability measures on a subset of R^m *)

(** [mu g] is the integral of g against mu. *)
Definition measure := (vec -> R) -> R.

(** Omega lies in a ball. *)
Definition in_a_ball (m : nat) (Omega : vec -> Prop) : Prop :=
  exists r, forall x, Omega x -> square m x <= r.

(** On Omega, g has some Lipschitz constant. *)
Definition lipschitz_on (m : nat) (Omega : vec -> Prop) (g : vec -> R) : Prop :=
  exists L, forall y z, Omega y -> Omega z -> Rabs (g y - g z) <= L * euclid m y z.

(** The total mass is 1, and on Lipschitz functions the integral is linear and monotone. Its value
    at any other function is unconstrained, and never used. *)
Definition probability_on (m : nat) (Omega : vec -> Prop) (mu : measure) : Prop :=
  mu (fun _ => 1) = 1 /\
  forall g h, lipschitz_on m Omega g -> lipschitz_on m Omega h ->
    (forall a b, mu (fun y => a * g y + b * h y) = a * mu g + b * mu h) /\
    ((forall y, Omega y -> g y <= h y) -> mu g <= mu h).

(** The image of mu under F. *)
Definition image_measure (F : vec -> vec) (mu : measure) : measure :=
  fun g => mu (fun y => g (F y)).

(** W_1(mu, nu) <= r: no 1-Lipschitz function has integrals that differ by more. *)
Definition wasserstein_le (m : nat) (mu nu : measure) (r : R) : Prop :=
  forall psi : vec -> R, (forall y z, Rabs (psi y - psi z) <= euclid m y z) ->
  Rabs (mu psi - nu psi) <= r.

(** * Attention *)

(** x - eta (integral of e^<x, A y> A y) / (integral of e^<x, A y>). *)
Definition attend_to (m : nat) (A : mat) (eta : R) (mu : measure) (x : vec) : vec :=
  let score y := exp (dot m x (times m A y)) in
  fun i => x i - eta * (mu (fun y => score y * times m A y i) / mu score).

(** Lemma 2. The queries need not lie in Omega. *)
Definition measure_lemma_2 : Prop :=
  forall m Omega A eta mu, in_a_ball m Omega -> eta_allowed m Omega A eta ->
  probability_on m Omega mu ->
  forall x x', euclid m (attend_to m A eta mu x) (attend_to m A eta mu x') <= euclid m x x'.

(** The layer is x - η g, where g is the gradient of Ψ(x) = log of the integral of e^<x, A y>,
    and Ψ lies above its tangents. *)
Definition measure_gradient_step : Prop :=
  forall m Omega A mu x, in_a_ball m Omega -> probability_on m Omega mu ->
  let Psi z := ln (mu (fun y => exp (dot m z (times m A y)))) in
  exists g, (forall eta i, attend_to m A eta mu x i = x i - eta * g i) /\
    forall v, derivable_pt_lim (fun t => Psi (fun i => x i + t * v i)) 0 (dot m v g) /\
              Psi x + dot m v g <= Psi (fun i => x i + v i).

(** * Networks *)

Definition measure_layer (m : nat) (l : layer) (mu : measure) : vec -> vec :=
  match l with Mlp k W b tau => mlp m k W b tau | Attend A eta => attend_to m A eta mu end.

(** The context passes through the same layers as the query. *)
Fixpoint measure_layers (m : nat) (ls : list layer) (mu : measure) (x : vec) : vec :=
  match ls with
  | [] => x
  | l :: ls' =>
      measure_layers m ls' (image_measure (measure_layer m l mu) mu) (measure_layer m l mu x)
  end.

Definition measure_network (N : network) (mu : measure) (x : vec) : R :=
  let m := outputs (lift N) in
  let up := run_affine (lift N) in
  dot m (readout N) (measure_layers m (layers N) (image_measure up mu) (up x)) + offset N.

(** Each step is allowed on its layer's domain. The next domain holds all that the layer can
    make of a query from this one, and of any probability measure on it. *)
Fixpoint measure_steps_allowed (m : nat) (Omega : vec -> Prop) (ls : list layer) : Prop :=
  match ls with
  | [] => True
  | l :: ls' =>
      step_allowed m Omega l /\
      measure_steps_allowed m
        (fun z => exists mu x, probability_on m Omega mu /\ Omega x /\ z = measure_layer m l mu x)
        ls'
  end.

Definition measure_admissible (d : nat) (Omega : vec -> Prop) (N : network) : Prop :=
  inputs (lift N) = d /\
  measure_steps_allowed (outputs (lift N))
    (fun z => exists x, Omega x /\ z = run_affine (lift N) x) (layers N).

(** * Density *)

(** The slides' class C_1: 1-Lipschitz in the query, and 1-Lipschitz in W_1. *)
Definition in_C1 (d : nat) (Omega : vec -> Prop) (F : measure -> vec -> R) : Prop :=
  (forall mu x x', probability_on d Omega mu -> Omega x -> Omega x' ->
     Rabs (F mu x - F mu x') <= euclid d x x') /\
  (forall mu nu x r, probability_on d Omega mu -> probability_on d Omega nu -> Omega x ->
     wasserstein_le d mu nu r -> Rabs (F mu x - F nu x) <= r).

(** Theorem 3. *)
Definition measure_density : Prop :=
  forall d Omega F eps, in_a_ball d Omega -> in_C1 d Omega F -> 0 < eps ->
  exists N, measure_admissible d Omega N /\ in_C1 d Omega (measure_network N) /\
    forall mu x, probability_on d Omega mu -> Omega x ->
      Rabs (measure_network N mu x - F mu x) <= eps.

(** * The two steps of the slides' proof *)

(** f lies in C_1, and some admissible network computes it. *)
Definition transformer_in_C1 (d : nat) (Omega : vec -> Prop) (f : measure -> vec -> R) : Prop :=
  in_C1 d Omega f /\
  exists N, measure_admissible d Omega N /\
    forall mu x, probability_on d Omega mu -> Omega x -> measure_network N mu x = f mu x.

(** These are closed under max and min. *)
Definition measure_lattice : Prop :=
  forall d Omega f g, in_a_ball d Omega ->
  transformer_in_C1 d Omega f -> transformer_in_C1 d Omega g ->
  transformer_in_C1 d Omega (fun mu x => Rmax (f mu x) (g mu x)) /\
  transformer_in_C1 d Omega (fun mu x => Rmin (f mu x) (g mu x)).

(** They take any two values that differ by less than W_1(mu, nu) + |x - x'|. *)
Definition measure_separators : Prop :=
  forall d Omega mu x nu x' a b, in_a_ball d Omega ->
  probability_on d Omega mu -> probability_on d Omega nu -> Omega x -> Omega x' ->
  ~ wasserstein_le d mu nu (Rabs (a - b) - euclid d x x') ->
  exists s, transformer_in_C1 d Omega s /\ s mu x = a /\ s nu x' = b.
