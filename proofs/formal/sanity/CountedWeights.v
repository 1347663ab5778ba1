(** Sizes cannot lie.

    The model's matrices are functions on all indices, and only the entries below the stated
    dimensions are counted. Could a network hide a table among the others? No: two well-formed
    networks of one shape, with the same counted weights, compute the same function.

    Stated in statements/extensions/SanityChecks.v. *)

From Coq Require Import Reals List Lia.
From Lemmaformer Require Import Model Sums Blocks.
From Lemmaformer Require Export SanityChecks.
Import ListNotations.
Open Scope R_scope.

(** * Matrices *)

Lemma listed_entries r c A B : entries r c A = entries r c B -> same_entries r c A B.
Proof. intros H i j Hi Hj. apply (ext_in_map H (i, j)), in_prod; apply in_seq; lia. Qed.

Lemma listed_entries_app r c A B l l' :
  entries r c A ++ l = entries r c B ++ l' -> same_entries r c A B /\ l = l'.
Proof.
  intros H. enough (entries r c A = entries r c B /\ l = l') as [] by auto using listed_entries.
  unfold entries in *. induction (positions r c) as [|p ps IH]; simpl in *; [easy|].
  injection H as -> H. now destruct (IH H) as [-> ->].
Qed.

Lemma same_product r k c A A' B B' : same_entries r k A A' -> same_entries k c B B' ->
  same_entries r c (product k A B) (product k A' B').
Proof. intros HA HB i j Hi Hj. apply Sum_ext. intros l Hl. now rewrite HA, HB. Qed.

Lemma same_softmax n A B : same_entries n n A B -> same_entries n n (softmax n A) (softmax n B).
Proof.
  intros E i j Hi Hj. unfold softmax. rewrite E by easy. f_equal.
  apply Sum_ext. intros. now rewrite E.
Qed.

(** * Layers *)

Lemma same_run_affine A B x y : same_affine A B -> same_below (inputs A) x y ->
  same_below (outputs A) (run_affine A x) (run_affine B y).
Proof.
  unfold same_affine, affine_weights, run_affine. intros (Ei & Eo & H) Hx i Hi.
  rewrite <- Ei, <- Eo in *. apply listed_entries_app in H as [HW Hb]. f_equal.
  - apply Sum_ext. intros l Hl. now rewrite HW, Hx.
  - apply (ext_in_map Hb), in_seq. lia.
Qed.

Lemma same_run_hidden l l' b : Forall2 same_affine l l' -> forall a x y, maps_fit a l b ->
  same_below a x y -> same_below b (run_hidden l x) (run_hidden l' y).
Proof.
  induction 1 as [|A B l l' HA _ IH]; simpl; intros a x y; [now intros ->|].
  intros [<- Fit] Hx. apply (IH _ _ _ Fit). intros k Hk. unfold relu. f_equal.
  now apply same_run_affine.
Qed.

Lemma same_run_block a n A B X Y : same_block A B -> block_fits a A -> same_entries a n X Y ->
  same_entries (outputs (final A)) n (run_block A X) (run_block B Y).
Proof.
  intros [Hidden Final] Fit HX i j Hi Hj. apply same_run_affine; trivial.
  apply (same_run_hidden _ _ _ Hidden _ _ _ Fit). intros k Hk. now apply HX.
Qed.

Lemma same_run_head n m k g h X Y : head_weights m k g = head_weights m k h ->
  same_entries m n X Y -> same_entries m n (run_head n m k g X) (run_head n m k h Y).
Proof.
  intros [HO Rest]%listed_entries_app HX. apply listed_entries_app in Rest as [HV Rest].
  apply listed_entries_app in Rest as [HK HQ%listed_entries].
  apply same_product; [easy|]. apply same_product; [now apply same_product|].
  apply same_softmax, same_product; [|now apply same_product].
  intros i j Hi Hj. now apply (same_product k m n).
Qed.

Lemma same_run_attention n A B X Y : same_attention A B -> same_entries (rows A) n X Y ->
  same_entries (rows A) n (run_attention n A X) (run_attention n B Y).
Proof.
  intros (Er & Es & Heads) HX i j Hi Hj. unfold run_attention. rewrite <- Er, <- Es, HX by easy.
  f_equal. induction Heads as [|g h ? ? H _ IH]; simpl; [easy|].
  rewrite IH. f_equal. now apply same_run_head.
Qed.

Lemma same_run_stages n b l l' : same_stages l l' -> forall a X Y, stages_fit a l b ->
  same_entries a n X Y -> same_entries b n (run_stages n l X) (run_stages n l' Y).
Proof.
  induction 1 as [|[A B] [A' B'] l l' [HA HB] _ IH]; simpl in *; intros a X Y; [now intros ->|].
  intros (<- & Fit & Rest) HX. apply (IH _ _ _ Rest), (same_run_block (rows A)); trivial.
  now apply same_run_attention.
Qed.

Theorem only_counted_weights_matter_holds : only_counted_weights_matter.
Proof.
  intros d n T U X Y (<- & Ed & Fit & Rest) (En & Ei & E0 & Embedding & First & Stages) HX.
  unfold run. rewrite <- En.
  apply (same_run_stages _ _ _ _ Stages _ _ _ Rest), (same_run_block (d_0 T)); trivial.
  unfold weights_EB, embed in *. rewrite <- En, <- Ei, <- E0, Ed in *.
  apply listed_entries_app in Embedding as [HW HB%listed_entries].
  intros i j Hi Hj. rewrite HB by easy. f_equal. now apply (same_product (d_0 T) _ (tokens T)).
Qed.
