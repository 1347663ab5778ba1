(** Lemma 9: monomials.

    List each variable as often as its exponent says, and hand the list to Lemma 13. The listing is
    linear, so it merges into the first affine map.

    Stated in statements/minimax/Lemma09.v. *)

From Coq Require Import Reals List Lra Lia.
From Lemmaformer Require Import Model Sums Blocks Attending lemma_10_product lemma_13_many_factors.
From Lemmaformer Require Export Monomials.
Import ListNotations.
Open Scope R_scope.

(** * The list of factors *)

Lemma factors_multiply d alpha x :
  listed_product x (factors_of d alpha) = Product_of d (fun i => x i ^ alpha i).
Proof.
  unfold factors_of. induction d as [|d IH]; [easy|].
  rewrite seq_S, flat_map_app, listed_product_app, IH. simpl. f_equal.
  induction (alpha d); simpl; congruence.
Qed.

Lemma length_factors d alpha : length (factors_of d alpha) = list_sum (map alpha (seq 0 d)).
Proof.
  unfold factors_of. induction (seq 0 d) as [|i l IH]; [easy|].
  simpl. now rewrite app_length, repeat_length, IH.
Qed.

Lemma factors_in_range d alpha i : In i (factors_of d alpha) -> (i < d)%nat.
Proof. intros (j & ?%in_seq & ->%repeat_spec)%in_flat_map. lia. Qed.

(** * The product of any list of variables *)

Theorem lemma_9_holds : lemma_9.
Proof.
  intros d alpha eps Heps. rewrite <- length_factors. cbv zeta.
  destruct (le_lt_dec (length (factors_of d alpha)) 1) as [Hlow|Hhigh].
  - exists O. destruct (low_degree d _ (factors_in_range d alpha) O Hlow) as (E & ? & ? & ?).
    split; [|split; [split; [easy | split; [split; [easy|] | lia]] | easy]].
    + intros x _. rewrite E, factors_multiply. apply Rabs_le. lra.
    + intros x. rewrite E, factors_multiply. ring.
  - destruct (high_degree d _ (factors_in_range d alpha) eps Hhigh Heps) as (m & E & ? & ? & ?).
    exists m. split; [|split; [split; [easy | split; [lia | easy]] | easy]].
    intros x. rewrite <- factors_multiply. apply E.
Qed.
