(** The algebra behind the certificate of a compact network.

    The checker drops the neurons that only carry a value, reads the last layers as a median of
    votes, and reads a chain of folds as a square. Its code is not modelled here.

    Stated in statements/extensions/Certificates.v. *)

From Coq Require Import Reals Bool Lra Lia.
From Lemmaformer Require Import Model Tables.
From Lemmaformer Require Export Certificates.
Open Scope R_scope.

(** * The rules *)

Theorem certificate_rewriting_holds : certificate_rewriting.
Proof.
  split; intros; unfold hinge, Rmax, Rabs;
    repeat destruct Rle_dec; try destruct Rcase_abs; lra.
Qed.

(** * The majority *)

(** A comparison sorts its two values. *)
Lemma comparison_sorts a b :
  (a <= b /\ a - hinge (a - b) = a /\ b + hinge (a - b) = b) \/
  (b <= a /\ a - hinge (a - b) = b /\ b + hinge (a - b) = a).
Proof. unfold hinge, Rmax. destruct Rle_dec; lra. Qed.

(** A threshold turns the comparisons of reals into those of bits. *)
Lemma threshold_commutes (above : R -> bool) x w :
  (forall a b, a <= b -> above a = true -> above b = true) ->
  above (on_reals x w) = on_bits (fun i => above (x i)) w.
Proof.
  intros rising. induction w as [i | a A b B | a A b B]; simpl; [reflexivity | |];
    rewrite <- A, <- B;
    destruct (comparison_sorts (on_reals x a) (on_reals x b)) as [(le & L & U) | (le & L & U)];
    rewrite ?L, ?U; specialize (rising _ _ le);
    destruct (above (on_reals x a)), (above (on_reals x b)); intuition.
Qed.

Lemma ayes_within x y n : (forall i, x i = true -> y i = true) -> (ayes x n <= ayes y n)%nat.
Proof.
  intros within. induction n as [| n IH]; simpl; [lia |].
  specialize (within n). destruct (x n); [rewrite within by reflexivity |]; simpl; lia.
Qed.

Lemma ayes_apart x y n : (forall i, x i = true -> y i = false) -> (ayes x n + ayes y n <= n)%nat.
Proof.
  intros apart. induction n as [| n IH]; simpl; [lia |].
  specialize (apart n). destruct (x n); [rewrite apart by reflexivity | destruct (y n)]; simpl; lia.
Qed.

Theorem certificate_majority_holds : certificate_majority.
Proof.
  intros k w majority x good f eps most close.
  assert (near : forall i, good i = true -> f - eps <= x i <= f + eps).
  { intros i G. specialize (close i G). unfold Rabs in close. destruct Rcase_abs; lra. }
  set (reaches := fun a => if Rle_dec (f - eps) a then true else false).
  set (exceeds := fun a => if Rle_dec a (f + eps) then false else true).
  assert (lower : reaches (on_reals x w) = true).
  { rewrite threshold_commutes
      by (unfold reaches; intros a b; repeat destruct Rle_dec; easy || lra).
    apply majority, (Nat.lt_le_trans _ _ _ most), ayes_within.
    intros i G. specialize (near i G). unfold reaches. destruct Rle_dec; easy || lra. }
  assert (upper : exceeds (on_reals x w) <> true).
  { rewrite threshold_commutes, majority
      by (unfold exceeds; intros a b; repeat destruct Rle_dec; easy || lra).
    enough (ayes good (2 * k + 1) + ayes (fun i => exceeds (x i)) (2 * k + 1) <= 2 * k + 1)%nat
      by lia.
    apply ayes_apart.
    intros i G. specialize (near i G). unfold exceeds. destruct Rle_dec; easy || lra. }
  unfold reaches in lower. unfold exceeds in upper.
  repeat destruct Rle_dec; try easy. apply Rabs_le. lra.
Qed.

(** * The products *)

(** A fold of [0, top] is largest at an end. *)
Lemma fold_range a b u top :
  0 <= u <= top -> Rabs (a * u + b) <= Rmax (Rabs b) (Rabs (a * top + b)).
Proof.
  intros inside. destruct (Rle_dec 0 a).
  - apply RmaxAbs; nra.
  - rewrite Rmax_comm. apply RmaxAbs; nra.
Qed.

Theorem certificate_products_holds : certificate_products.
Proof.
  intros m z a b c h top w low high start reach folds terms last.
  assert (invariant : forall k, (k <= m)%nat -> 0 <= h k <= top k /\
    Sum k low <= Sum k (fun j => w j * h j) - c O * z ^ 2 + c k * h k ^ 2 <= Sum k high).
  { induction k as [| k IH]; intros within.
    - cbn [Sum]. rewrite start, pow2_abs. pose proof (Rabs_pos z). lra.
    - destruct IH as [range partial]; [lia |].
      destruct (folds k within) as (slope & H & C & T). specialize (terms k (h k) within range).
      split; [rewrite H, T; auto using Rabs_pos, fold_range |].
      assert (moves : c (S k) * h (S k) ^ 2
        = c k * h k ^ 2 + 2 * c k * b k / a k * h k + c (S k) * b k ^ 2)
        by (rewrite H, pow2_abs, C; field; exact slope).
      cbn [Sum]. lra. }
  destruct (invariant m (le_n m)) as [range partial]. specialize (last (h m) range).
  cbn [Sum]. lra.
Qed.
