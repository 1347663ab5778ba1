(** Lemma 19: one neuron gives every token a number, and different tokens numbers 2 apart. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model Lipschitz Magnitude Networks Separation Lemma16.
Import ListNotations.
Open Scope R_scope.

(** r' = n² N² √(πd/2) r/φ. *)
Definition id_radius (d n N : nat) (r phi : R) : R :=
  INR n ^ 2 * INR N ^ 2 * sqrt (PI * INR d / 2) * r / phi.

(** The neuron v |-> S u·v + r', and the block that turns v into (id, 1, 0, 0). *)
Definition id_neuron (d : nat) (S r' : R) (u : vec) : affine :=
  Affine d 1 (fun _ j => S * u j) (fun _ => r').

(** For all separated sequences, some block of depth 2 and width at most max(d, 4), with weights
    at most [bound r r'], turns each token of length at most r into (x, 1, 0, 0) with
    0 <= x <= 2r', where tokens of the sequences get equal x if equal, and else x 2 apart. *)
Definition token_ids_exist (bound : R -> R -> R) : Prop :=
  forall d n N r phi X, (1 <= d)%nat -> (1 <= n)%nat -> (1 <= N)%nat -> 0 < r -> 0 < phi ->
  separated d n N r phi X -> let r' := id_radius d n N r phi in
  exists B, maps d 4 B /\ depth B = 2%nat /\ (width B <= Nat.max d 4)%nat /\
    bounded_by (block_weights B) (bound r r') /\
    (forall v, magnitude d v <= r ->
       0 <= eval B v O <= 2 * r' /\ map (eval B v) [1; 2; 3]%nat = [1; 0; 0]) /\
    forall i j k l, (i < N)%nat -> (j < N)%nat -> (k < n)%nat -> (l < n)%nat ->
      let gap := Rabs (run_block B (X i) O k - run_block B (X j) O l) in
      (token d (X i) k = token d (X j) l -> gap = 0) /\
      (token d (X i) k <> token d (X j) l -> 2 <= gap).

(** The lemma holds with the weight bound max(1, r', r'/r). *)
Definition lemma_19 : Prop := token_ids_exist (fun r r' => Rmax 1 (Rmax r' (r' / r))).

(** With the printed weight bound r' it is false, whatever the block. *)
Definition lemma_19_printed_is_false : Prop := ~ token_ids_exist (fun _ r' => r').

(** The tokens of all N sequences, and a direction that Lemma 16 gives for them. *)
Definition all_tokens (n N : nat) (X : nat -> mat) : list vec :=
  map (fun p => column (X (fst p)) (snd p)) (positions N n).
Definition token_direction (d n N : nat) (X : nat -> mat) (u : vec) : Prop :=
  keeps_apart d (shadow_factor d (N * n)) (all_tokens n N X) u.

(** The id of the token v. *)
Definition token_id (d : nat) (r r' : R) (u v : vec) : R := Rmax (r' / r * dot d u v + r') 0.
