(** Lemma 6: rounding down to a grid. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model Networks.
Import ListNotations.
Open Scope R_scope.

(** Where the ramp number k ends. *)
Definition ramp_end (K k : nat) : R := INR (S k) / INR K.

(** The first m ramps, each as hinge (1/K - hinge ((end - x) / delta)). *)
Definition deep_staircase (m K : nat) (delta : R) : block :=
  layer (Affine 1 m (fun _ _ => - / delta) (fun k => ramp_end K k / delta))
 (layer (Affine m m (fun k l => - eye k l) (fun _ => / INR K))
 (linear (Affine m 1 (fun _ _ => 1) zeros))).

(** The same, each as hinge ((x - end) / delta + 1/K) - hinge ((x - end) / delta). *)
Definition shallow_staircase (m K : nat) (delta : R) : block :=
  layer (Affine 1 (m * 2) (fun _ _ => / delta)
           (fun i => (if Nat.even i then / INR K else 0) - ramp_end K (i / 2) / delta))
 (linear (Affine (m * 2) 1 (fun _ i => if Nat.even i then 1 else -1) zeros)).

(** In the cell number k, f is k/K up to the strip, and then climbs to (k+1)/K. *)
Definition rounds_cell (f : block) (K : nat) (delta : R) (k : nat) : Prop :=
  let K := INR K in let k := INR k in forall x,
  (k / K <= x <= (k + 1 - delta) / K -> value f [x] = k / K) /\
  ((k + 1 - delta) / K <= x <= (k + 1) / K ->
     value f [x] = (k + 1) / K - (k + 1 - K * x) / (K * delta)).

(** K ramps round every cell, with depth 3, width K and the weight bound 1/delta. *)
Definition lemma_6 : Prop :=
  forall K delta, (1 <= K)%nat -> 0 < delta <= 1 ->
  let f := deep_staircase K K delta in
  (forall k, (k < K)%nat -> rounds_cell f K delta k) /\
  (maps 1 1 f /\ depth f = 3%nat /\ width f = K) /\
  block_le f (1 / delta).

(** Without the last ramp, the other cells are rounded as before, with width K - 1 and the same
    depth and bound. The last cell is closed: all of it, 1 included, goes to (K-1)/K. *)
Definition lemma_6_without_last_step : Prop :=
  forall K delta, (1 <= K)%nat -> 0 < delta <= 1 ->
  let f := deep_staircase (K - 1) K delta in
  (forall k, (k < K - 1)%nat -> rounds_cell f K delta k) /\
  (forall x, (INR K - 1) / INR K <= x -> value f [x] = (INR K - 1) / INR K) /\
  (maps 1 1 f /\ depth f = 3%nat /\ width f = (K - 1)%nat) /\
  block_le f (1 / delta).

(** With the last ramp or without, the shallow staircase is the same function as the deep one. It
    has depth 2, two neurons a ramp, and the weight bound 1/delta. *)
Definition lemma_6_shallow : Prop :=
  forall m K delta, (1 <= K)%nat -> (m <= K)%nat -> 0 < delta <= 1 ->
  let f := shallow_staircase m K delta in
  (forall x, value f [x] = value (deep_staircase m K delta) [x]) /\
  (maps 1 1 f /\ depth f = 2%nat /\ width f = (2 * m)%nat) /\
  block_le f (1 / delta).
