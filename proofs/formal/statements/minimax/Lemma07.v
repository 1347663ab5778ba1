(** Lemma 7: a Transformer returns any labels at finitely many separated sequences. *)

From Coq Require Import Reals List Permutation.
From Lemmaformer Require Import Model Networks RoundNetworks Separation StageSizes Lemma14 Lemma18.
From Lemmaformer Require Import Lemma19.
Import ListNotations.
Open Scope R_scope.

(** N >= 2 different, tokenwise (r, φ)-separated sequences with r > φ, and labels in [-By, By]. *)
Definition memorizable (d n N : nat) (r phi By : R) (X : nat -> mat) (Y : nat -> vec) : Prop :=
  (1 <= d)%nat /\ (1 <= n)%nat /\ (2 <= N)%nat /\ 0 < phi < r /\
  separated d n N r phi X /\ distinct d n N X /\ mat_le N n Y By.

(** Equal tokens of sequences that are equal up to order have equal labels. *)
Definition consistent (d n N : nat) (X : nat -> mat) (Y : nat -> vec) : Prop :=
  forall i j k l, (i < N)%nat -> (j < N)%nat -> (k < n)%nat -> (l < n)%nat ->
    same_context d n (X i) k (X j) l -> Y i k = Y j l.

(** At token k of sequence i, T returns the label [Y i k]. *)
Definition returns (n N : nat) (T : transformer) (X : nat -> mat) (Y : nat -> vec) : Prop :=
  forall i k, (i < N)%nat -> (k < n)%nat -> run T (X i) O k = Y i k.

(** T has the printed size, weight bounds and magnitude. *)
Definition within_printed_bounds (d n N : nat) (r phi By : R) (T : transformer) : Prop :=
  let r' := id_radius d n N ((3 * INR n + 1) * r) phi in let R_ := printed_range n N r' in
  has_size d 5 n (2, Nat.max d 5)%nat (3, 3)%nat (3, 11)%nat (3, Nat.max 5 (n * N - 1))%nat T /\
  weights_within T (Rmax R_ (2 * By)) (sharpness n r' (stretch Printed n N)) /\
  forall Z k, short d n r Z -> (k < n)%nat ->
    Rabs (run T Z O k) <= (4 * (INR n * INR N - 1) * R_ + 1) * By /\
    Rabs (run T (encoded d r Z) O k) <= (4 * (INR n * INR N - 1) * R_ + 1) * By.

(** One network returns the labels at X + E. Another returns them at X, if they are consistent. *)
Definition lemma_7 : Prop :=
  forall d n N r phi By X Y, memorizable d n N r phi By X Y ->
  (exists T, within_printed_bounds d n N r phi By T /\
    returns n N T (fun i => encoded d r (X i)) Y) /\
  (consistent d n N X Y -> exists T, within_printed_bounds d n N r phi By T /\ returns n N T X Y).

(** One network within the printed bounds returns any labels, both at X and at X + E. *)
Definition lemma_7_one_network : Prop :=
  forall d n N r phi By X Y, memorizable d n N r phi By X Y ->
  exists T, within_printed_bounds d n N r phi By T /\
    returns n N T X Y /\ returns n N T (fun i => encoded d r (X i)) Y.
