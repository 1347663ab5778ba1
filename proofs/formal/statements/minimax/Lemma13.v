(** Lemma 13: a product of many numbers. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model Beside Networks Lemma10.
Import ListNotations.
Open Scope R_scope.

(** a 0 * ... * a (n-1). *)
Fixpoint Product_of (n : nat) (a : vec) : R :=
  match n with O => 1 | S k => Product_of k a * a k end.

(** The first d entries of x lie in [0, 1]. *)
Definition in_unit_cube (d : nat) (x : vec) : Prop := forall i, (i < d)%nat -> 0 <= x i <= 1.

(** A round of p products with m folds each, and a tournament of r + 1 rounds. *)
Definition round_of (p m : nat) : block := beside_all p (fun _ => folded_product m 2).
Fixpoint tournament (r m : nat) : block :=
  match r with
  | O => folded_product m 2
  | S r' => compose (round_of (2 ^ r) m) (tournament r' m)
  end.

(** The d inputs, and then ones up to the length N. *)
Definition pad_with_ones (d N : nat) : affine :=
  Affine d N eye (fun i => if (i <? d)%nat then 0 else 1).

(** The product of d numbers, in k = ceil (log_2 d) rounds. *)
Definition many_factors (d m : nat) : block :=
  let k := Nat.log2_up d in prepend (pad_with_ones d (2 ^ k)) (tournament (k - 1) m).

(** The printed width and the repaired depth. For eps <= 1/2 the depth is of the printed form,
    with a constant that grows like k. *)
Definition tournament_size (k : nat) (eps : R) (f : block) : Prop :=
  let log := Rlog 4 ((3 ^ k - 1) / (2 * eps)) in
  (width f <= 21 * 2 ^ (k - 1))%nat /\
  INR (depth f) <= 1 + INR k * (2 + log) /\
  (eps <= 1 / 2 -> INR (depth f) <= (2 + 5 * INR k) * log).

(** With the accuracy 2 eps / (3^k - 1) in each product, the tournament is within eps on the unit
    cube. It has the size above, and the weight bound 4. *)
Definition lemma_13 : Prop :=
  forall d eps, (2 <= d)%nat -> 0 < eps <= 1 ->
  let k := Nat.log2_up d in exists m, least_folds 2 (2 * eps / (3 ^ k - 1)) m /\
  let f := many_factors d m in
  (forall x, in_unit_cube d x -> Rabs (eval f x O - Product_of d x) <= eps) /\
  (maps d 1 f /\ tournament_size k eps f) /\
  block_le f 4.
